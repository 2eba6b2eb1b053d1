#include "h5boost/summary.h"

#include "base/text.h"
#include "gauge/gauge.h"

#include <string.h>

static const char *const reason_words[REASON_COUNT] = {
#define REASON(name, words) [REASON_##name] = (words),
#include "reasons.def"
};

static const char *counted(uint64_t count, const char *noun)
{
    return text_format("%s %s%s", label_count((double)count).text, noun, count == 1 ? "" : "s");
}

static struct label label_ns(uint64_t ns)
{
    return label_seconds((double)ns / NS_PER_S);
}

static void print_served(const struct boost_counts *counts, bool was_verified, FILE *out)
{
    const _Atomic uint64_t *totals = counts->totals;

    fprintf(out, "  served: %s in %s%s, on up to %s\n",
            label_bytes((double)totals[COUNT_SERVED_BYTES]).text,
            label_ns(counts->read_ns[REASON_NONE]).text,
            was_verified ? " with HDF5's own reads for --verify" : "",
            counted(counts->threads, "thread"));
    if (!was_verified)
        fprintf(out, "  left to the thread that reads: %s\n",
                label_ns(counts->read_ns[REASON_NONE] -
                         min_u64(counts->read_ns[REASON_NONE], totals[COUNT_SHARED_NS]))
                    .text);
    if (totals[COUNT_REQUESTS] > 0)
        fprintf(out, "  requested by address: %s, in %s\n",
                counted(totals[COUNT_REQUESTED], "chunk"),
                counted(totals[COUNT_REQUESTS], "request"));
    fprintf(out, "  decoded: %s, %s of them ahead of their read\n",
            counted(totals[COUNT_DECODED], "chunk"),
            label_count((double)totals[COUNT_DECODED_AHEAD]).text);
    fprintf(out, "  found in the cache: %s, %s of them after a check against the file\n",
            counted(totals[COUNT_CACHED], "time"),
            label_count((double)totals[COUNT_RECHECKED]).text);
    fprintf(out, "  cache: at most %s in one process, of %s\n",
            label_bytes((double)counts->cache_bytes).text,
            label_bytes((double)counts->memory_bytes).text);

    if (totals[COUNT_CROWDED_OUT] > 0)
        fprintf(out, "  dropped for lack of room: %s; if they are read again, raise --memory\n",
                counted(totals[COUNT_CROWDED_OUT], "chunk"));
}

static void print_aids(const struct boost_counts *counts, FILE *out)
{
    if (counts->totals[COUNT_FILTERED] > 0)
        fprintf(out, "  inflated for HDF5 by a quicker library: %s\n",
                counted(counts->totals[COUNT_FILTERED], "chunk"));
    if (counts->totals[COUNT_METADATA_GROWN] > 0)
        fprintf(out, "  given a larger metadata cache: %s\n",
                counted(counts->totals[COUNT_METADATA_GROWN], "file"));
}

static void print_none_seen(const struct boost_counts *counts, FILE *out)
{
    const char *why = counts->totals[COUNT_WITH_HDF5] > 0
                          ? "the command uses HDF5, but it moves no data, or does so by other calls"
                          : "no shared HDF5 was found in the command, so it has none or links it "
                            "statically";

    fprintf(out, "h5boost: no H5Dread or H5Dwrite was seen: %s\n", why);
}

static const char *reason_text(const struct boost_counts *counts, size_t reason)
{
    if (reason != REASON_UNKNOWN_HDF5)
        return reason_words[reason];

    struct hdf5_version version;
    memcpy(&version, &(uint64_t){counts->unknown_hdf5}, sizeof version);
    return text_format("%s, %s; it knows the usual builds of 1.10.3 to 2.x", reason_words[reason],
                       label_hdf5_version(&version).text);
}

static void print_reads(const struct boost_counts *counts, bool was_verified, FILE *out)
{
    uint64_t reads = 0;
    for (size_t i = 0; i < REASON_COUNT; i++)
        reads += counts->reads[i];

    if (reads == 0) {
        if (counts->totals[COUNT_WRITES] == 0)
            print_none_seen(counts, out);
        return;
    }

    fprintf(out, "h5boost: served %s of %s\n", label_count((double)counts->reads[REASON_NONE]).text,
            counted(reads, "read"));
    if (counts->reads[REASON_NONE] > 0)
        print_served(counts, was_verified, out);

    for (size_t i = REASON_NONE + 1; i < REASON_COUNT; i++)
        if (counts->reads[i] > 0)
            fprintf(out, "  passed to HDF5: %s in %s, as %s\n", counted(counts->reads[i], "read"),
                    label_ns(counts->read_ns[i]).text, reason_text(counts, i));
}

/* `words` has a place for the count, which is left out if it is 0. */
#define PRINT_COUNT(counter, noun, words)                                                          \
    (counts->totals[counter] > 0                                                                   \
         ? fprintf(out, "  " words "\n", counted(counts->totals[counter], noun))                   \
         : 0)

static void print_writes(const struct boost_counts *counts, bool is_reads_only, FILE *out)
{
    const _Atomic uint64_t *totals = counts->totals;
    if (totals[COUNT_WRITES] == 0)
        return;

    fprintf(out, "h5boost: HDF5 did %s in %s%s\n", counted(totals[COUNT_WRITES], "write"),
            label_ns(totals[COUNT_WRITE_NS]).text, is_reads_only ? ", alone for --reads-only" : "");
    if (totals[COUNT_ENCODED] > 0)
        fprintf(out, "  compressed for HDF5: %s, %s of them begun before it asked, on up to %s\n",
                counted(totals[COUNT_ENCODED], "chunk"),
                label_count((double)totals[COUNT_ENCODED_AHEAD]).text,
                counted(max_u64(1, counts->threads), "thread"));

    PRINT_COUNT(COUNT_TRIED, "chunk", "also given to the stock filter, to compare sizes: %s");
    PRINT_COUNT(COUNT_LEFT_TO_STOCK, "chunk", "left to the stock filter, which does better: %s");
    PRINT_COUNT(COUNT_UNUSED, "chunk", "begun ahead, and then changed or not needed: %s");
    PRINT_COUNT(COUNT_RESHAPED, "write", "given a quicker selection: %s");
    PRINT_COUNT(COUNT_KEPT_AHEAD, "dataset", "given cache, to compress between writes: %s");
    PRINT_COUNT(COUNT_KEPT_FILLING, "dataset",
                "given cache, for chunks that are filled in parts: %s");
    PRINT_COUNT(COUNT_LACKED_MEMORY, "dataset",
                "left to thrash, for lack of memory: %s; raise --memory");
    PRINT_COUNT(COUNT_LACKED_DISK, "dataset", "denied cache, since the disk could run out: %s");
    if (counts->aside_bytes > 0)
        fprintf(out, "  memory for writes: at most %s in one process, of %s\n",
                label_bytes((double)counts->aside_bytes).text,
                label_bytes((double)counts->memory_bytes).text);
}

void summary_print(const struct boost_counts *counts, bool was_verified, bool is_reads_only,
                   FILE *out)
{
    print_reads(counts, was_verified, out);
    print_writes(counts, is_reads_only, out);
    print_aids(counts, out);
}

void summary_print_verified(const struct boost_counts *counts, FILE *out)
{
    uint64_t reads = counts->reads[REASON_NONE], chunks = counts->totals[COUNT_VERIFIED];

    if (reads > 0)
        fprintf(out, "h5boost: verified %s: HDF5 gave the same bytes\n", counted(reads, "read"));
    if (chunks > 0)
        fprintf(out, "h5boost: verified %s: the stock filters decode them to what HDF5 gave\n",
                counted(chunks, "written chunk"));
    if (reads == 0 && chunks == 0)
        fputs("h5boost: no read was served and no chunk compressed, so none was verified; -v says "
              "why\n",
              out);
}

#include "summary.h"

#include "base/text.h"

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

static void print_none_seen(const struct boost_counts *counts, FILE *out)
{
    const char *why = counts->totals[COUNT_WITH_HDF5] > 0
                          ? "the command uses HDF5, but it only writes, or reads by other calls"
                          : "no shared HDF5 was found in the command, so it has none or links it "
                            "statically";

    fprintf(out, "h5boost: no H5Dread was seen: %s\n", why);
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

void summary_print(const struct boost_counts *counts, bool was_verified, FILE *out)
{
    uint64_t reads = 0;
    for (size_t i = 0; i < REASON_COUNT; i++)
        reads += counts->reads[i];

    if (reads == 0) {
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

void summary_print_verified(const struct boost_counts *counts, FILE *out)
{
    if (counts->reads[REASON_NONE] == 0)
        fputs("h5boost: no read was served, so none was verified; -v says why\n", out);
    else
        fprintf(out, "h5boost: verified %s: HDF5 gave the same bytes\n",
                counted(counts->reads[REASON_NONE], "read"));
}

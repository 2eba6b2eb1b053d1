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

static void print_served(const struct tally *tally, bool was_verified, FILE *out)
{
    const _Atomic uint64_t *counts = tally->counts;

    fprintf(out, "  served: %s in %s%s, on up to %s\n",
            label_bytes((double)counts[COUNT_SERVED_BYTES]).text,
            label_ns(tally->read_ns[REASON_NONE]).text,
            was_verified ? " with HDF5's own reads for --verify" : "",
            counted(tally->threads, "thread"));
    fprintf(out, "  decoded: %s, %s of them ahead of their read\n",
            counted(counts[COUNT_DECODED], "chunk"),
            label_count((double)counts[COUNT_DECODED_AHEAD]).text);
    fprintf(out, "  found in the cache: %s, %s of them after a check against the file\n",
            counted(counts[COUNT_CACHED], "time"),
            label_count((double)counts[COUNT_RECHECKED]).text);
    fprintf(out, "  cache: at most %s in one process, of %s\n",
            label_bytes((double)tally->cache_bytes).text,
            label_bytes((double)tally->memory_bytes).text);

    if (counts[COUNT_CROWDED_OUT] > 0)
        fprintf(out, "  dropped for lack of room: %s; if they are read again, raise --memory\n",
                counted(counts[COUNT_CROWDED_OUT], "chunk"));
}

static void print_none_seen(const struct tally *tally, FILE *out)
{
    const char *why = tally->counts[COUNT_WITH_HDF5] > 0
                          ? "the command uses HDF5, but it only writes, or reads by other calls"
                          : "no shared HDF5 was found in the command, so it has none or links it "
                            "statically";

    fprintf(out, "h5boost: no H5Dread was seen: %s\n", why);
}

static const char *reason_text(const struct tally *tally, size_t reason)
{
    if (reason != REASON_UNKNOWN_HDF5)
        return reason_words[reason];

    struct hdf5_version version;
    memcpy(&version, &(uint64_t){tally->unknown_hdf5}, sizeof version);
    return text_format("%s, %s; it knows the usual builds of 1.10.3 to 2.x", reason_words[reason],
                       label_hdf5_version(&version).text);
}

void summary_print(const struct tally *tally, bool was_verified, FILE *out)
{
    uint64_t reads = 0;
    for (size_t i = 0; i < REASON_COUNT; i++)
        reads += tally->reads[i];

    if (reads == 0) {
        print_none_seen(tally, out);
        return;
    }

    fprintf(out, "h5boost: served %s of %s\n", label_count((double)tally->reads[REASON_NONE]).text,
            counted(reads, "read"));
    if (tally->reads[REASON_NONE] > 0)
        print_served(tally, was_verified, out);

    for (size_t i = REASON_NONE + 1; i < REASON_COUNT; i++)
        if (tally->reads[i] > 0)
            fprintf(out, "  passed to HDF5: %s in %s, as %s\n", counted(tally->reads[i], "read"),
                    label_ns(tally->read_ns[i]).text, reason_text(tally, i));
}

void summary_print_verified(const struct tally *tally, FILE *out)
{
    if (tally->reads[REASON_NONE] == 0)
        fputs("h5boost: no read was served, so none was verified; -v says why\n", out);
    else
        fprintf(out, "h5boost: verified %s: HDF5 gave the same bytes\n",
                counted(tally->reads[REASON_NONE], "read"));
}

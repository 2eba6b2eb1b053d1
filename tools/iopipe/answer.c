/* The plain answer that a run ends with. It goes by median runs, which one stall does not move. */
#include "row.h"

#include <math.h>
#include <string.h>

/* The fastest row whose name starts with `prefix` and whose bytes reached the device, or NULL. */
static const json_t *fastest(const json_t *report, const char *prefix, bool on_device)
{
    const json_t *best = NULL;
    EACH (row, report_rows(report))
        if (!strncmp(get_text(row, "name"), prefix, strlen(prefix)) &&
            has_value(row, "median_bytes_per_s") &&
            (!on_device || !strcmp(get_text(row, "path"), "device")) &&
            !(get_real(row, "median_bytes_per_s") <= get_real(best, "median_bytes_per_s")))
            best = row;
    return best;
}

static const char *share_of(const json_t *report, json_t *answer, const char *name,
                            const char *title, const char *key)
{
    double share = get_real(fastest(report, name, true), "median_bytes_per_s") /
                   get_real(answer, "device_bytes_per_s");
    put_real(answer, key, share);
    if (!isnan(share))
        return text_format(" %s reaches %.0f%% of it.", title, 100 * share);
    return fastest(report, name, false)
               ? text_format(" %s was timed on the page cache, so it has no share.", title)
               : "";
}

static void add_one(json_t *report, const char *prefix, const char *op, const char *remedy)
{
    const json_t *best = fastest(report, text_format("%s ", prefix), true);
    if (!fastest(report, text_format("%s ", prefix), false))
        return;
    json_t *answer = put_object(put_object(report, "answer"), op);
    put_real(answer, "device_bytes_per_s", get_real(best, "median_bytes_per_s"));
    put_text(answer, "row", best ? get_text(best, "name") : NULL);
    const char *posix =
        share_of(report, answer, text_format("%s raw", prefix), "POSIX", "posix_share");
    const char *hdf5 =
        share_of(report, answer, text_format("%s hdf5", prefix), "HDF5", "hdf5_share");
    if (!fastest(report, text_format("%s aio", prefix), true) &&
        !fastest(report, text_format("%s uring", prefix), true))
        hdf5 = text_format("%s No aio row ran, so the device may be able to do more.", hdf5);
    put_text(
        answer, "text",
        !best
            ? text_format(
                  "No %s reached a device, so there is no figure for it; add %s, on real storage.",
                  op, remedy)
            : text_format(
                  "The device's best %s is %s (median run of %s, %s requests, depth %.0f).%s%s", op,
                  label_rate(get_real(best, "median_bytes_per_s")).text, get_text(best, "name"),
                  label_bytes(get_real(best, "request_bytes")).text, get_real(best, "depth"), posix,
                  hdf5));
}

void answer_add(json_t *report)
{
    add_one(report, "out", "write", "--sync or --direct");
    add_one(report, "in", "read", "--cold or --direct");
}

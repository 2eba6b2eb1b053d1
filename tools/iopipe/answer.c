/* The plain answer that a run ends with. It goes by median runs, which one stall does not move. */
#include "row.h"

#include <math.h>
#include <string.h>

/* The fastest row whose name starts with `prefix` and whose bytes reached the device, or NULL. */
static const json_t *fastest(const json_t *report, const char *prefix, bool on_device)
{
    const json_t *best = NULL;
    EACH (row, report_rows(report))
        if (!strncmp(get_text(row, KEY_name), prefix, strlen(prefix)) &&
            has_value(row, KEY_median_bytes_per_s) &&
            (!on_device || !strcmp(get_text(row, KEY_path), "device")) &&
            !(get_real(row, KEY_median_bytes_per_s) <= get_real(best, KEY_median_bytes_per_s)))
            best = row;
    return best;
}

static const char *share_of(const json_t *report, json_t *answer, const char *name,
                            const char *title, enum key key)
{
    double share = get_real(fastest(report, name, true), KEY_median_bytes_per_s) /
                   get_real(answer, KEY_device_bytes_per_s);
    put_real(answer, key, share);
    if (!isnan(share))
        return text_format(" %s reaches %.0f%% of it.", title, 100 * share);
    return fastest(report, name, false)
               ? text_format(" %s was timed on the page cache, so it has no share.", title)
               : "";
}

static void add_one(json_t *report, const char *prefix, enum key operation, const char *remedy)
{
    const char *op = key_name(operation);
    const json_t *best = fastest(report, text_format("%s ", prefix), true);
    if (!fastest(report, text_format("%s ", prefix), false))
        return;
    json_t *answer = put_object(put_object(report, KEY_answer), operation);
    put_real(answer, KEY_device_bytes_per_s, get_real(best, KEY_median_bytes_per_s));
    put_text(answer, KEY_row, best ? get_text(best, KEY_name) : NULL);
    const char *posix =
        share_of(report, answer, text_format("%s raw", prefix), "POSIX", KEY_posix_share);
    const char *hdf5 =
        share_of(report, answer, text_format("%s hdf5", prefix), "HDF5", KEY_hdf5_share);
    if (!fastest(report, text_format("%s aio", prefix), true) &&
        !fastest(report, text_format("%s uring", prefix), true))
        hdf5 = text_format("%s No aio row ran, so the device may be able to do more.", hdf5);
    put_text(
        answer, KEY_text,
        !best
            ? text_format(
                  "No %s reached a device, so there is no figure for it; add %s, on real storage.",
                  op, remedy)
            : text_format(
                  "The device's best %s is %s (median run of %s, %s requests, depth %.0f).%s%s", op,
                  label_rate(get_real(best, KEY_median_bytes_per_s)).text, get_text(best, KEY_name),
                  label_bytes(get_real(best, KEY_request_bytes)).text, get_real(best, KEY_depth),
                  posix, hdf5));
}

void answer_add(json_t *report)
{
    add_one(report, "out", KEY_write, "--sync or --direct");
    add_one(report, "in", KEY_read, "--cold or --direct");
}

#include "h5gauge-report/page/internal.h"

struct direction {
    const char *noun; /* "reads" or "writes" */
    const json_t *answer;
};

static bool has_shares(const json_t *answer)
{
    return has_value(answer, KEY_posix_share) && has_value(answer, KEY_hdf5_share);
}

/* One process that moves unfiltered data in order, through the page cache. */
static bool is_plain_workload(const json_t *parameters)
{
    bool is_filtered =
        has_value(parameters, KEY_filter) && !has_text(parameters, KEY_filter, "none");

    return has_text(parameters, KEY_test, TEST_WORKLOAD) &&
           has_text(parameters, KEY_order, "seq") && !is_filtered &&
           !get_flag(parameters, KEY_direct) && !has_value(parameters, KEY_ranks);
}

/* Most programs write a new file, so such a test is preferred. NULL if there is none. */
static const json_t *find_answer(const struct result_set *set, enum key operation)
{
    const json_t *found = NULL;

    for (size_t i = 0; i < set->names.count; i++) {
        const json_t *report = set->results[i].report;
        const json_t *parameters = report_parameters(report);
        const json_t *answer = get_value(get_value(report, KEY_answer), operation);

        if (is_plain_workload(parameters) && has_shares(answer) &&
            (!found || get_flag(parameters, KEY_fresh)))
            found = answer;
    }
    return found;
}

static const char *speed_phrase(const struct direction *direction)
{
    const json_t *answer = direction->answer;
    double bytes_per_s =
        get_real(answer, KEY_device_bytes_per_s) * get_real(answer, KEY_hdf5_share);

    return text_format("%s at up to %s (%.0f%% of the speed of POSIX's calls)", direction->noun,
                       label_rate(bytes_per_s).text,
                       100 * get_real(answer, KEY_hdf5_share) / get_real(answer, KEY_posix_share));
}

void machine_verdict_write(const struct result_set *set, bool names_set, FILE *out)
{
    ARENA_SCOPE;
    const struct direction directions[] = {
        {"reads", find_answer(set, KEY_read)},
        {"writes", find_answer(set, KEY_write)},
    };
    const char *speeds = "", *lagging = "";
    bool leaves_device_idle = false, all_are_judged = true;

    for (const struct direction *next = directions; next < directions + COUNT_OF(directions);
         next++) {
        if (!next->answer)
            continue;

        speeds = text_join(speeds, ", and ", speed_phrase(next));
        if (get_flag(next->answer, KEY_hdf5_lags))
            lagging = text_join(lagging, " and ", next->noun);
        leaves_device_idle |= get_flag(next->answer, KEY_device_idle);
        all_are_judged &= has_value(next->answer, KEY_hdf5_lags);
    }
    if (!*speeds)
        return;

    fputs("<div class=\"verdict\">\n", out);
    if (names_set)
        html_element("div class=\"set\"", set->title, out);
    if (*lagging)
        html_element("h2", text_format("On this storage, HDF5 slows plain %s", lagging), out);
    else if (all_are_judged)
        html_element("h2", "On this storage, HDF5 adds little to plain transfers", out);
    html_element("p", text_format("With uncompressed data, in order, HDF5 %s.", speeds), out);

    if (leaves_device_idle)
        html_element("p",
                     "The device itself can do more. HDF5 and POSIX make one request at a time and "
                     "copy it through the page cache, where the device's best figure does neither; "
                     "several processes at once may get nearer to it.",
                     out);
    fputs("</div>\n", out);
}

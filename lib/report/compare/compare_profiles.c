#include "report/compare/internal.h"

#include "report/show/show.h"

#include <math.h>

#define SAME_TRAFFIC_TOLERANCE 0.1
#define MOST_OF_SAVING 0.5

static const json_t *time_of(const json_t *report)
{
    return get_value(get_value(report, KEY_summary), KEY_time);
}

bool commands_differ(const json_t *baseline, const json_t *report)
{
    const json_t *before = get_value(report_parameters(baseline), KEY_command);
    const json_t *after = get_value(report_parameters(report), KEY_command);

    if (json_array_size(before) != json_array_size(after))
        return true;

    for (size_t i = 0; i < json_array_size(before); i++)
        if (!equal_but_for_temporary_names(as_text(json_array_get(before, i)),
                                           as_text(json_array_get(after, i))))
            return true;
    return false;
}

bool a_command_failed(const json_t *baseline, const json_t *report)
{
    return get_real(get_value(baseline, KEY_summary), KEY_exit_status) != 0 ||
           get_real(get_value(report, KEY_summary), KEY_exit_status) != 0;
}

bool times_all_functions(const json_t *report)
{
    return time_of(report) != NULL;
}

double comparable_hdf5_s(const json_t *report, const json_t *other)
{
    if (times_all_functions(report) == times_all_functions(other))
        return get_real(get_value(report, KEY_summary), KEY_hdf5_s);

    double seconds = 0;
    EACH (row, report_rows(report))
        if (rows_find(report_rows(other), KEY_name, get_text(row, KEY_name)))
            seconds += get_real(row, KEY_total_s);
    return seconds;
}

static void put_saving(json_t *object, double before_s, double after_s)
{
    put_real(object, KEY_before_s, before_s);
    put_real(object, KEY_after_s, after_s);
    put_real(object, KEY_saving_s, before_s - after_s);
}

static void put_parts(json_t *parts, const json_t *before, const json_t *after)
{
    for (size_t i = 0; i < COUNT_OF(time_part_titles); i++) {
        enum key key = time_part_titles[i].key;
        if (!has_value(before, key) && key == KEY_wrapper_s)
            continue;

        json_t *part = add_object(parts);
        put_text(part, KEY_name, time_part_titles[i].title);
        put_saving(part, get_real(before, key), get_real(after, key));
    }
}

/* An edit moves lines, so a site may be in only one of the two. */
static void put_sites(json_t *sites, const json_t *baseline, const json_t *report, enum key key)
{
    json_auto_t *unmatched = json_object();
    EACH (site, get_value(report, KEY_sites))
        if (json_object_set(unmatched, get_text(site, KEY_site), site))
            error_out_of_memory();

    EACH (site, get_value(baseline, KEY_sites)) {
        const char *place = get_text(site, KEY_site);
        json_t *row = add_object(sites);

        put_text(row, KEY_site, place);
        put_saving(row, get_real(site, key),
                   fmax(0, get_real(json_object_get(unmatched, place), key)));
        (void)json_object_del(unmatched, place);
    }

    const char *place;
    json_t *site;
    json_object_foreach (unmatched, place, site) {
        json_t *row = add_object(sites);

        put_text(row, KEY_site, place);
        put_saving(row, 0, get_real(site, key));
    }
    rows_sort(sites, KEY_saving_s, DESCENDING);
}

/* By their codes, since a fix may rename datasets. */
static void put_cured(json_t *cured, const json_t *baseline, const json_t *report)
{
    ARENA_SCOPE;
    json_auto_t *gone = findings_not_in(baseline, report);

    EACH (finding, gone)
        add_text(cured, finding_title(finding));
}

static bool is_unchanged(const json_t *after, const json_t *before, enum key key)
{
    return fabs(get_real(after, key) - get_real(before, key)) <=
           SAME_TRAFFIC_TOLERANCE * get_real(before, key);
}

/* A second run finds its files in the page cache, with or without a fix. */
static bool may_be_page_cache(const json_t *after, const json_t *before)
{
    double saved_s = get_real(before, KEY_elapsed_s) - get_real(after, KEY_elapsed_s);
    double io_saved_s = get_real(get_value(before, KEY_time), KEY_io_s) -
                        get_real(get_value(after, KEY_time), KEY_io_s);

    const enum key *traffic = KEYS(KEY_read_bytes, KEY_read_calls, KEY_written_bytes,
                                   KEY_write_calls, KEY_metadata_calls);
    for (const enum key *key = traffic; *key; key++)
        if (!is_unchanged(after, before, *key))
            return false;
    return io_saved_s / saved_s > MOST_OF_SAVING;
}

static void put_whole_saving(json_t *comparison, const json_t *before, const json_t *after)
{
    double before_s = get_real(before, KEY_elapsed_s), after_s = get_real(after, KEY_elapsed_s);
    bool is_noise = fabs(after_s - before_s) < SINGLE_RUN_UNCERTAINTY * after_s;

    put_saving(comparison, before_s, after_s);
    put_flag(comparison, KEY_within_noise, is_noise);
    put_flag(comparison, KEY_may_be_page_cache, !is_noise && may_be_page_cache(after, before));
}

void comparison_put_savings(json_t *comparison, const json_t *baseline, const json_t *report)
{
    put_flag(comparison, KEY_command_changed, commands_differ(baseline, report));
    put_flag(comparison, KEY_command_failed, a_command_failed(baseline, report));
    if (a_command_failed(baseline, report))
        return;

    put_whole_saving(comparison, get_value(baseline, KEY_summary), get_value(report, KEY_summary));
    if (!times_all_functions(baseline) || !times_all_functions(report))
        return;

    put_parts(put_array(comparison, KEY_parts), time_of(baseline), time_of(report));
    put_sites(put_array(comparison, KEY_sites), baseline, report, KEY_total_s);
    put_cured(put_array(comparison, KEY_cured), baseline, report);

    const json_t *before = get_value(get_value(baseline, KEY_summary), KEY_elapsed_parts);
    const json_t *after = get_value(get_value(report, KEY_summary), KEY_elapsed_parts);
    if (before && after) {
        put_parts(put_array(comparison, KEY_elapsed_parts), before, after);
        put_sites(put_array(comparison, KEY_elapsed_sites), baseline, report, KEY_elapsed_s);
    }
}

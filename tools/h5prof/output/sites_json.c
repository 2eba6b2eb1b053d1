#include "h5prof/output/internal.h"

/* Such calls go to the site of the next timed call, so any site may have lost some. */
static bool has_untimed_calls(const struct profile *profile)
{
    for (size_t i = 0; i < FUNCTION_COUNT; i++)
        if (profile->functions[i].untimed_calls > 0)
            return true;
    return false;
}

/* By a sample of the stacks. The nearest come first, and of those the costliest. */
static void put_callers(json_t *row, const struct call_sites *sites, size_t site)
{
    json_t *rows = put_array(row, KEY_callers);

    for (size_t i = 0; i < sites->caller_count; i++) {
        const struct site_caller *caller = &sites->callers[i];
        if (caller->site != site)
            continue;

        const char *place = sites->items[caller->caller].site.place;
        double share = (double)caller->ns / (double)sites->items[site].ns;
        json_t *added = add_object(rows);
        put_text(added, KEY_site, place);
        put_text(added, KEY_source, source_line(&sites->sources, place));
        put_count(added, KEY_depth, caller->depth);
        put_real(added, KEY_share, share);
        put_real(added, KEY_elapsed_s, share * get_real(row, KEY_elapsed_s));
        put_text(added, KEY_estimated, keys_text(KEYS(KEY_share, KEY_elapsed_s)));
    }

    rows_sort(rows, KEY_share, DESCENDING);
    rows_sort(rows, KEY_depth, ASCENDING);
}

static void put_open_ids(json_t *row, const struct call_sites *sites, size_t site)
{
    for (size_t i = 0; i < sites->open_ids_count; i++) {
        const struct open_ids *ids = &sites->open_ids[i];
        if (ids->site != site)
            continue;

        json_t *added = add_object(put_array(row, KEY_open_ids));
        put_text(added, KEY_function, function_names[ids->function]);
        put_text(added, KEY_type, id_class_name(ids->kind));
        put_count(added, KEY_count, ids->count);
        put_text(added, KEY_estimated, keys_text(KEYS(KEY_count)));
    }
}

void put_sites(json_t *rows, const struct profile *profile, double whole_s)
{
    const struct call_sites *sites = &profile->sites;
    bool are_all_estimates = has_untimed_calls(profile);

    for (size_t i = 0; i < sites->count; i++) {
        ARENA_SCOPE;
        const struct site_total *total = &sites->items[i];
        if (total->calls == 0)
            continue;

        json_t *row = add_object(rows);
        put_text(row, KEY_site, total->site.place);
        put_count(row, KEY_calls, total->calls);
        put_seconds(row, KEY_total_s, total->ns);
        put_real(row, KEY_share, (double)total->ns / NS_PER_S / whole_s);
        put_clock_time(row, KEY_elapsed_s, &total->elapsed, profile);
        put_text(row, KEY_source, source_line(&sites->sources, total->site.place));
        put_real(row, KEY_growth, site_growth(total));
        put_callers(row, sites, i);
        put_open_ids(row, sites, i);
        put_text(
            row, KEY_estimated,
            total->sampled || are_all_estimates
                ? keys_text(KEYS(KEY_calls, KEY_total_s, KEY_share, KEY_elapsed_s, KEY_wrapper_s))
                : NULL);
    }
    rows_sort(rows, KEY_total_s, DESCENDING);
}

void put_sources_of_findings(json_t *report)
{
    EACH (finding, get_value(report, KEY_findings)) {
        const json_t *site =
            rows_find(get_value(report, KEY_sites), KEY_site, get_text(finding, KEY_site));

        put_text(finding, KEY_source,
                 has_value(site, KEY_source) ? get_text(site, KEY_source) : NULL);
        put_value(finding, KEY_callers, get_value(site, KEY_callers));
        (void)put_array(finding, KEY_callers);
    }
}

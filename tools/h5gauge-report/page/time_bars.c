#include "h5gauge-report/page/internal.h"

#include <math.h>

#define PLACES_SHOWN 5
#define LEAST_SHOWN_SHARE 0.01 /* of the costliest place's time */

/* Those of a profile from 1.0.0, which has no others. */
static const struct time_part coarse_parts[] = {{KEY_hdf5_s, "HDF5"},
                                                {KEY_program_s, "the program"}};

static const struct time_part site_parts[] = {{KEY_hdf5_s, "HDF5"}, {KEY_wrapper_s, "wrappers"}};

struct bar {
    const char *title, *figure;
    const json_t *time; /* with a key for each of the parts that it has */
    const struct time_part *parts;
    size_t part_count;
    double percent_per_s; /* of the page's width */
};

static double part_seconds(const json_t *time, enum key key)
{
    return fmax(0, get_real(time, key));
}

static double sum_of_parts(const json_t *time, const struct time_part *parts, size_t count)
{
    double sum_s = 0;

    for (size_t i = 0; i < count; i++)
        sum_s += part_seconds(time, parts[i].key);
    return sum_s;
}

double time_parts_sum(const json_t *time)
{
    return sum_of_parts(time, time_part_titles, COUNT_OF(time_part_titles));
}

bool time_parts_overlap(const json_t *summary)
{
    return time_parts_sum(time_parts_of(summary)) >
           NOTED_OVERLAP * get_real(summary, KEY_elapsed_s);
}

static const char *part_label(const struct bar *bar, const struct time_part *part)
{
    return text_format("%s %s", part->title, table_cell(bar->time, column_of(part->key)));
}

static void write_bar(const struct bar *bar, const char *style, FILE *out)
{
    fprintf(out, "<div class=\"%s\"><div>", style);
    html_element("span", bar->title, out);
    html_element("b", bar->figure, out);
    fputs("</div><svg role=\"img\">\n", out);

    double left = 0;
    for (const struct time_part *part = bar->parts; part < bar->parts + bar->part_count; part++) {
        double width = part_seconds(bar->time, part->key) * bar->percent_per_s;
        if (!(width > 0 && isfinite(width)))
            continue;

        fprintf(out, "<rect class=\"%s\" x=\"%.2f%%\" width=\"%.2f%%\" height=\"100%%\">",
                key_name(part->key), left, width);
        html_element("title", part_label(bar, part), out);
        fputs("</rect>\n", out);
        left += width;
    }
    fputs("</svg></div>\n", out);
}

static void write_legend(const struct bar *bar, FILE *out)
{
    fputs("<ul class=\"legend\">\n", out);
    for (const struct time_part *part = bar->parts; part < bar->parts + bar->part_count; part++) {
        if (!has_value(bar->time, part->key))
            continue;

        fprintf(out, "<li><svg><rect class=\"%s\" width=\"100%%\" height=\"100%%\"/></svg>",
                key_name(part->key));
        html_element("span", part_label(bar, part), out);
        fputs("</li>\n", out);
    }
    fputs("</ul>\n", out);
}

static json_t *coarse_time(const json_t *summary)
{
    double hdf5_s = get_real(summary, KEY_hdf5_s);
    double whole_s =
        hdf5_s > 0 ? hdf5_s / get_real(summary, KEY_hdf5_share) : get_real(summary, KEY_elapsed_s);
    json_t *time = json_object();

    put_real(time, KEY_hdf5_s, hdf5_s);
    put_real(time, KEY_program_s, fmax(0, whole_s - hdf5_s));
    return time;
}

/* The bar is as long as the run, though up to 1.1.0 the parts of threads add up to more. */
static void write_run(const json_t *profile, const char *title, double longest_s, FILE *out)
{
    ARENA_SCOPE;
    const json_t *summary = get_value(profile, KEY_summary);
    bool has_parts = profile_has_time_parts(profile);
    json_auto_t *time = has_parts ? json_incref(time_parts_of(summary)) : coarse_time(summary);

    struct bar bar = {
        .title = title,
        .figure = table_cell(summary, column_of(KEY_elapsed_s)),
        .time = time,
        .parts = has_parts ? time_part_titles : coarse_parts,
        .part_count = has_parts ? COUNT_OF(time_part_titles) : COUNT_OF(coarse_parts),
    };
    bar.percent_per_s = 100 * get_real(summary, KEY_elapsed_s) / longest_s /
                        sum_of_parts(time, bar.parts, bar.part_count);

    write_bar(&bar, "bar run", out);
    if (profile_saw_hdf5(profile))
        write_legend(&bar, out);
}

void time_bars_of_runs(const json_t *const *profiles, const char *const *titles, size_t count,
                       FILE *out)
{
    double longest_s = 0;
    for (size_t i = 0; i < count; i++)
        longest_s = fmax(longest_s, get_real(get_value(profiles[i], KEY_summary), KEY_elapsed_s));

    for (size_t i = 0; i < count; i++)
        write_run(profiles[i], titles ? titles[i] : "The whole run", longest_s, out);
}

/* Sorts the rows, and gives how many of them to show. */
static size_t count_shown(json_t *rows, enum key key)
{
    rows_sort(rows, key, DESCENDING);
    double least_s = LEAST_SHOWN_SHARE * get_real(json_array_get(rows, 0), key);
    size_t count = 0;

    while (count < PLACES_SHOWN && get_real(json_array_get(rows, count), key) > least_s)
        count++;
    return count;
}

static void write_site(const json_t *site, double percent_per_s, FILE *out)
{
    ARENA_SCOPE;
    json_auto_t *time = json_object();
    double wrapper_s = part_seconds(site, KEY_wrapper_s);
    put_real(time, KEY_hdf5_s, get_real(site, site_time_key(site)) - wrapper_s);
    put_real(time, KEY_wrapper_s, wrapper_s);

    const struct bar bar = {
        .title = get_text(site, KEY_site),
        .figure = table_cell(site, column_of(site_time_key(site))),
        .time = time,
        .parts = site_parts,
        .part_count = COUNT_OF(site_parts),
        .percent_per_s = percent_per_s,
    };
    write_bar(&bar, "bar", out);
}

static void write_group(const json_t *group, double percent_per_s, FILE *out)
{
    ARENA_SCOPE;
    double members = get_real(group, KEY_members);
    const char *title =
        text_format("%s in %s", get_text(group, KEY_name), get_text(group, KEY_file));

    const struct bar bar = {
        .title =
            members > 1 ? text_format("%s (%s alike)", title, label_count(members).text) : title,
        .figure = table_cell(group, column_of(dataset_time_key(group))),
        .time = time_parts_of(group),
        .parts = time_part_titles,
        .part_count = COUNT_OF(time_part_titles),
        .percent_per_s = percent_per_s,
    };
    write_bar(&bar, "bar", out);
}

void time_bars_of_places(const json_t *profile, FILE *out)
{
    json_auto_t *sites = json_copy(get_value(profile, KEY_sites));
    json_auto_t *groups = json_copy(get_value(profile, KEY_groups));
    size_t site_count = count_shown(sites, site_time_key(json_array_get(sites, 0)));
    size_t group_count = count_shown(groups, dataset_time_key(json_array_get(groups, 0)));
    double percent_per_s = 100 / time_parts_sum(time_parts_of(get_value(profile, KEY_summary)));

    fputs("<div class=\"sets\">\n", out);
    if (site_count > 0) {
        fputs("<div><h3>The lines that spent longest in HDF5</h3>\n", out);
        for (size_t i = 0; i < site_count; i++)
            write_site(json_array_get(sites, i), percent_per_s, out);
        fputs("</div>\n", out);
    }

    if (group_count > 0) {
        fputs("<div><h3>The datasets that took longest</h3>\n", out);
        for (size_t i = 0; i < group_count; i++)
            write_group(json_array_get(groups, i), percent_per_s, out);
        fputs("</div>\n", out);
    }
    fputs("</div>\n", out);
}

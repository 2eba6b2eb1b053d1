#include "h5prof/output/internal.h"

#include "base/paths.h"
#include "report/show/show.h"

/* On the one screen of the usual report. */
#define FINDINGS_SHOWN 2
#define ROWS_SHOWN 4
#define FUNCTIONS_SHOWN 4
#define LEAST_SHOWN_SHARE 0.01 /* of the time in HDF5 */
#define OUTSIDE_SHOWN 3
#define LEAST_OUTSIDE_SHARE 0.1 /* of the run */

/* In the full one. */
#define MOST_DATASETS_SHOWN 1000
#define MOST_PROCESSES_SHOWN 32
#define MOST_SITES_QUOTED 10
#define MOST_OUTSIDE_SHOWN 20

/* Of the elapsed time; or up to 1.1.0, summed over the processes. */
static double hdf5_seconds(const json_t *summary)
{
    const json_t *parts = get_value(summary, KEY_elapsed_parts);
    if (!parts)
        return get_real(summary, KEY_hdf5_s);

    return get_real(parts, KEY_io_s) + get_real(parts, KEY_filters_s) +
           get_real(parts, KEY_metadata_s) + get_real(parts, KEY_library_s);
}

static void print_hdf5_time(const json_t *report, size_t processes, FILE *out)
{
    const json_t *summary = get_value(report, KEY_summary);
    bool by_clock = has_value(summary, KEY_elapsed_parts);
    double share = by_clock ? hdf5_seconds(summary) / get_real(summary, KEY_elapsed_s)
                            : get_real(summary, KEY_hdf5_share);

    fprintf(out, ", %.1f%% of it in HDF5 %s (%s", 100 * share,
            text_safe(get_text(report_environment(report), KEY_hdf5)),
            label_seconds(hdf5_seconds(summary)).text);
    if (processes > 1)
        fprintf(out, " over %zu processes", processes);
    if (!by_clock && get_real(summary, KEY_whole_s) > get_real(summary, KEY_elapsed_s))
        fprintf(out, ", of the %s that they ran between them",
                label_seconds(get_real(summary, KEY_whole_s)).text);
    fputc(')', out);
}

static void print_outcome(const json_t *summary, FILE *out)
{
    if (has_value(summary, KEY_signal))
        fprintf(out, "; the command was killed by signal %.0f", get_real(summary, KEY_signal));
    else if (get_real(summary, KEY_exit_status) != 0)
        fprintf(out, "; the command exited with %.0f", get_real(summary, KEY_exit_status));
}

static void print_io(const json_t *summary, FILE *out)
{
    if (!has_value(summary, KEY_read_bytes)) {
        fputs("The raw data and metadata that were moved are not known.\n", out);
        return;
    }

    fprintf(out, "Raw data: %s read in %s calls, %s written in %s. ",
            label_bytes(get_real(summary, KEY_read_bytes)).text,
            label_count(get_real(summary, KEY_read_calls)).text,
            label_bytes(get_real(summary, KEY_written_bytes)).text,
            label_count(get_real(summary, KEY_write_calls)).text);
    fprintf(out, "Metadata: %s read, %s written.\n",
            label_bytes(get_real(summary, KEY_metadata_read_bytes)).text,
            label_bytes(get_real(summary, KEY_metadata_written_bytes)).text);
}

static void print_overlap(const json_t *report, FILE *out)
{
    double self_s = 0;
    EACH (row, report_rows(report))
        self_s += get_real(row, KEY_self_s);

    if (self_s > NOTED_OVERLAP * get_real(get_value(report, KEY_summary), KEY_hdf5_s))
        text_put_folded("",
                        "Threads were in HDF5 at once, mostly waiting for each other. The "
                        "functions' times are summed over them; 'Of run' divides each moment among "
                        "the calls in it.",
                        out);
}

static void print_time(const json_t *summary, FILE *out)
{
    const json_t *time = time_parts_of(summary);
    const char *parts = "";
    double sum_s = 0;
    if (!time)
        return;

    for (size_t i = 0; i < COUNT_OF(time_part_titles); i++) {
        enum key key = time_part_titles[i].key;
        if (key == KEY_wrapper_s && !(get_real(time, key) > 0))
            continue;

        parts = text_join(
            parts, ", ",
            text_format("%s %s", time_part_titles[i].title, table_cell(time, column_of(key))));
        sum_s += get_real(time, key);
    }

    bool overlaps = sum_s > NOTED_OVERLAP * get_real(summary, KEY_elapsed_s);
    text_put_folded(
        "Time: ", text_format("%s%s.", parts, overlaps ? ", summed over the threads" : ""), out);
}

static const char *outside_title(const json_t *row)
{
    const char *site = get_text(row, KEY_site), *package = get_text(row, KEY_package);

    if (has_text(row, KEY_owner, "start"))
        return "start-up and imports";
    if (has_text(row, KEY_owner, "unknown"))
        return "not sampled";
    if (*package && *site)
        return text_format("%s at %s", package, site);
    return *package ? package : *site ? site : "own code or waiting";
}

/* Who has most of the program's part. */
static void print_outside(const json_t *report, FILE *out)
{
    const json_t *rows = get_value(report, KEY_outside);
    double least_s = LEAST_OUTSIDE_SHARE * get_real(get_value(report, KEY_summary), KEY_elapsed_s);
    const char *list = "";

    for (size_t i = 0; i < OUTSIDE_SHOWN; i++) {
        const json_t *row = json_array_get(rows, i);
        if (get_real(row, KEY_elapsed_s) >= least_s)
            list = text_join(list, ", ",
                             text_format("%s %s", outside_title(row),
                                         table_cell(row, column_of(KEY_elapsed_s))));
    }
    if (*list)
        text_put_folded("The program: ", text_format("%s.", list), out);
}

static void print_summary(const json_t *report, FILE *out)
{
    const json_t *summary = get_value(report, KEY_summary);
    size_t processes = json_array_size(get_value(report, KEY_processes));

    fputc('\n', out);
    if (has_value(summary, KEY_storage))
        text_put_folded("", storage_sentence(report), out);
    if (has_value(summary, KEY_verdict))
        text_put_folded("Verdict: ", get_text(summary, KEY_verdict), out);

    fprintf(out, "h5prof: %s in all", label_seconds(get_real(summary, KEY_elapsed_s)).text);
    if (processes > 0)
        print_hdf5_time(report, processes, out);
    print_outcome(summary, out);
    fputc('\n', out);
    if (processes == 0)
        return;

    print_time(summary, out);
    print_outside(report, out);
    print_io(summary, out);
    print_overlap(report, out);
    if (has_value(summary, KEY_slowest_rank))
        fprintf(out, "Rank %.0f spent longest in HDF5, %.0f%% above the mean.\n",
                get_real(summary, KEY_slowest_rank), 100 * get_real(summary, KEY_imbalance));
}

static void print_next_table(const json_t *rows, const enum key *fields, size_t limit, FILE *out)
{
    if (json_array_size(rows) > 0)
        fputc('\n', out);
    table_print(rows, NULL, fields, limit, out);
}

/* A new array of the first few, and of those only the ones that take some of the time. */
static json_t *costliest(const json_t *report, json_t *rows, enum key key, size_t most)
{
    double least_s = LEAST_SHOWN_SHARE * hdf5_seconds(get_value(report, KEY_summary));
    json_t *chosen = json_array();
    json_auto_t *sorted = json_copy(rows);
    rows_sort(sorted, key, DESCENDING);

    EACH (row, sorted) {
        size_t count = json_array_size(chosen);
        if (count == 0 || (count < most && get_real(row, key) >= least_s))
            add_value(chosen, row);
    }
    return chosen;
}

/* A new array, in which the parts of each row's time are columns. */
static json_t *with_time_parts(const json_t *rows)
{
    json_t *flat_rows = json_array();

    EACH (row, rows) {
        if (!json_is_object(row)) {
            add_value(flat_rows, row);
            continue;
        }

        const json_t *time = time_parts_of(row);
        json_auto_t *flat = json_copy(row);

        for (size_t i = 0; i < COUNT_OF(time_part_titles); i++)
            if (has_value(time, time_part_titles[i].key))
                put_value(flat, time_part_titles[i].key, get_value(time, time_part_titles[i].key));
        put_text(flat, KEY_estimated,
                 text_join(get_text(row, KEY_estimated), ",", get_text(time, KEY_estimated)));
        if (get_real(row, KEY_members) == 1)
            put_null(flat, KEY_members);
        add_value(flat_rows, flat);
    }
    return flat_rows;
}

static void print_sites(const json_t *report, const json_t *sites, size_t most_quoted, FILE *out)
{
    const json_t *summary = get_value(report, KEY_summary);
    bool has_wrapper = get_real(time_parts_of(summary), KEY_wrapper_s) > 0;
    json_auto_t *rows = json_array();

    EACH (site, sites) {
        json_auto_t *row = json_copy(site);
        if (has_value(site, KEY_elapsed_s))
            put_real(row, KEY_share,
                     get_real(site, KEY_elapsed_s) / get_real(summary, KEY_elapsed_s));
        if (!has_wrapper && json_is_object(row))
            put_null(row, KEY_wrapper_s);
        add_value(rows, row);
    }

    enum key time = site_time_key(json_array_get(sites, 0));
    print_next_table(rows, KEYS(time, KEY_share, KEY_wrapper_s, KEY_calls, KEY_site), ALL_ROWS,
                     out);

    /* A finding has shown its own. */
    for (size_t i = 0; i < min_u64(json_array_size(sites), most_quoted); i++) {
        const json_t *site = json_array_get(sites, i);
        const json_t *finding =
            rows_find(get_value(report, KEY_findings), KEY_site, get_text(site, KEY_site));
        if (!has_value(site, KEY_source) || (finding && !get_flag(finding, KEY_minor)))
            continue;

        fprintf(out, "%s> %s\n", text_safe(path_name(get_text(site, KEY_site))),
                text_safe(get_text(site, KEY_source)));
        if (*callers_sentence(site))
            text_put_folded("  ", callers_sentence(site), out);
    }
}

/* A result from 1.0.0 has no groups. */
static void print_top_datasets(const json_t *report, FILE *out)
{
    json_t *saved_groups = get_value(report, KEY_groups);
    json_auto_t *groups =
        saved_groups ? json_incref(saved_groups) : rows_fold(get_value(report, KEY_datasets));
    enum key time = dataset_time_key(json_array_get(groups, 0));
    json_auto_t *top = costliest(report, groups, time, ROWS_SHOWN);
    json_auto_t *rows = with_time_parts(top);

    print_next_table(rows,
                     KEYS(KEY_name, KEY_file, KEY_members, KEY_calls, time, KEY_io_s, KEY_filters_s,
                          KEY_requested_bytes, KEY_read_bytes, KEY_written_bytes),
                     ALL_ROWS, out);
}

static void print_top_functions(const json_t *report, FILE *out)
{
    json_auto_t *top = costliest(report, report_rows(report), KEY_total_s, FUNCTIONS_SHOWN);
    const char *list = "";

    EACH (row, top)
        list = text_join(
            list, ", ",
            text_format("%s %s", get_text(row, KEY_name), table_cell(row, column_of(KEY_total_s))));
    if (!*list)
        return;

    fputc('\n', out);
    text_put_folded("Costliest calls: ", text_format("%s. --full shows all the tables.", list),
                    out);
}

static void print_all_datasets(const json_t *packed, FILE *out)
{
    json_auto_t *datasets = packed_rows_open(packed, MOST_DATASETS_SHOWN);
    json_auto_t *timed = with_time_parts(datasets);

    const enum key *traffic =
        KEYS(KEY_name, KEY_file, KEY_opens, KEY_calls,
             dataset_time_key(json_array_get(datasets, 0)), KEY_wrapper_s, KEY_requested_bytes,
             KEY_read_bytes, KEY_read_calls, KEY_written_bytes, KEY_write_calls);
    print_next_table(datasets, traffic, MOST_DATASETS_SHOWN, out);

    const enum key *time =
        KEYS(KEY_name, KEY_file, KEY_io_s, KEY_filters_s, KEY_metadata_s, KEY_library_s, KEY_site);
    if (has_value(json_array_get(datasets, 0), KEY_time))
        print_next_table(timed, time, MOST_DATASETS_SHOWN, out);

    const enum key *layout = KEYS(KEY_name, KEY_file, KEY_layout, KEY_shape, KEY_type, KEY_chunk,
                                  KEY_filter, KEY_cache_bytes, KEY_slots, KEY_w0, KEY_commonest);
    print_next_table(datasets, layout, MOST_DATASETS_SHOWN, out);
}

static void print_processes(const json_t *report, size_t limit, FILE *out)
{
    print_next_table(get_value(report, KEY_ranks),
                     KEYS(KEY_rank, KEY_host, KEY_hdf5_s, KEY_requested_bytes, KEY_read_bytes,
                          KEY_written_bytes),
                     limit, out);

    /* They have these figures only under --trace. */
    const json_t *processes = get_value(report, KEY_processes);
    if (!has_value(json_array_get(processes, 0), KEY_entries))
        return;

    const enum key *fields =
        KEYS(KEY_name, KEY_pid, KEY_rank, KEY_entry_bytes, KEY_capacity, KEY_entries, KEY_spilled);
    fputs("\nThe trace's buffer in each process:", out);
    print_next_table(processes, fields, limit, out);
}

static void print_all_tables(const json_t *report, const enum key *fields, FILE *out)
{
    const enum key *usual = KEYS(KEY_name, KEY_calls, KEY_total_s, KEY_self_s, KEY_mean_s,
                                 KEY_max_s, KEY_share, KEY_rank_min_s, KEY_rank_max_s);
    json_auto_t *sites = json_copy(get_value(report, KEY_sites));
    rows_sort(sites, site_time_key(json_array_get(sites, 0)), DESCENDING);
    print_sites(report, sites, MOST_SITES_QUOTED, out);
    print_next_table(get_value(report, KEY_outside),
                     KEYS(KEY_elapsed_s, KEY_owner, KEY_package, KEY_site), MOST_OUTSIDE_SHOWN,
                     out);

    fputc('\n', out);
    table_print(report_rows(report), fields, usual, ALL_ROWS, out);
    print_all_datasets(get_value(report, KEY_datasets), out);
    print_processes(report, MOST_PROCESSES_SHOWN, out);
}

void h5prof_print(const json_t *report, const struct view *view, FILE *out)
{
    print_summary(report, out);
    findings_print(report, view, FINDINGS_SHOWN, out);
    if (view->is_full) {
        print_all_tables(report, view->fields, out);
        return;
    }

    json_t *all_sites = get_value(report, KEY_sites);
    json_auto_t *sites =
        costliest(report, all_sites, site_time_key(json_array_get(all_sites, 0)), ROWS_SHOWN);
    print_sites(report, sites, 1, out);
    print_top_datasets(report, out);
    print_processes(report, ROWS_SHOWN, out);
    print_top_functions(report, out);
}

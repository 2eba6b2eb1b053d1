#include "show.h"

#include "report/table.h"

#include <math.h>

#define DATASETS_SHOWN 15
#define PROCESSES_SHOWN 32
#define BARS 10

static const char *command_of(const json_t *report)
{
    const char *line = "";
    EACH (word, get_value(report_parameters(report), KEY_command))
        line = text_join(line, " ", text_shell(as_text(word)));
    return line;
}

static void print_summary(const json_t *report, FILE *out)
{
    const json_t *summary = get_value(report, KEY_summary);
    size_t processes = json_array_size(get_value(report, KEY_processes));
    fprintf(out, "\nh5prof: %s in all", label_seconds(get_real(summary, KEY_elapsed_s)).text);
    if (processes)
        fprintf(out, ", %.1f%% of it in HDF5 %s (%s", 100 * get_real(summary, KEY_hdf5_share),
                text_safe(get_text(report_environment(report), KEY_hdf5)),
                label_seconds(get_real(summary, KEY_hdf5_s)).text);
    if (processes)
        fputs(processes > 1 ? label_format(" over %zu processes)", processes).text : ")", out);
    if (has_value(summary, KEY_signal))
        fprintf(out, "; the command was killed by signal %.0f", get_real(summary, KEY_signal));
    else if (get_real(summary, KEY_exit_status) != 0)
        fprintf(out, "; the command exited with %.0f", get_real(summary, KEY_exit_status));
    fputs("\n", out);
    if (!processes)
        return;
    fprintf(out,
            "Raw data: %s read in %s calls, %s written in %s. Metadata: %s read, %s written.\n",
            label_bytes(get_real(summary, KEY_read_bytes)).text,
            label_count(get_real(summary, KEY_read_calls)).text,
            label_bytes(get_real(summary, KEY_written_bytes)).text,
            label_count(get_real(summary, KEY_write_calls)).text,
            label_bytes(get_real(summary, KEY_metadata_read_bytes)).text,
            label_bytes(get_real(summary, KEY_metadata_written_bytes)).text);
    if (has_value(summary, KEY_slowest_rank))
        fprintf(out, "Rank %.0f spent longest in HDF5, %.0f%% above the mean.\n",
                get_real(summary, KEY_slowest_rank), 100 * get_real(summary, KEY_imbalance));
    fputc('\n', out);
}

static void print_more(const json_t *rows, const enum key *fields, size_t limit, FILE *out)
{
    if (json_array_size(rows))
        fputc('\n', out);
    table_print(rows, NULL, fields, limit, out);
}

void h5prof_print(const json_t *report, const enum key *fields, FILE *out)
{
    const json_t *processes = get_value(report, KEY_processes),
                 *datasets = get_value(report, KEY_datasets);
    print_summary(report, out);
    table_print(report_rows(report), fields,
                KEYS(KEY_name, KEY_calls, KEY_total_s, KEY_self_s, KEY_mean_s, KEY_max_s, KEY_share,
                     KEY_rank_min_s, KEY_rank_max_s),
                ALL_ROWS, out);
    print_more(datasets,
               KEYS(KEY_name, KEY_file, KEY_opens, KEY_calls, KEY_elapsed_s, KEY_requested_bytes,
                    KEY_read_bytes, KEY_read_calls, KEY_written_bytes, KEY_write_calls),
               DATASETS_SHOWN, out);
    print_more(datasets,
               KEYS(KEY_name, KEY_layout, KEY_shape, KEY_type, KEY_chunk, KEY_filter,
                    KEY_cache_bytes, KEY_slots, KEY_w0, KEY_commonest),
               DATASETS_SHOWN, out);
    print_more(get_value(report, KEY_ranks),
               KEYS(KEY_rank, KEY_host, KEY_hdf5_s, KEY_read_bytes, KEY_written_bytes),
               PROCESSES_SHOWN, out);
    if (has_value(json_array_get(processes, 0), KEY_entries)) {
        fputs("\nThe trace's buffer in each process:", out);
        print_more(processes,
                   KEYS(KEY_name, KEY_pid, KEY_rank, KEY_entry_bytes, KEY_capacity, KEY_entries,
                        KEY_spilled),
                   PROCESSES_SHOWN, out);
    }
    findings_print(report, true, out);
}

void h5prof_plot(const json_t *report, struct plot *plot)
{
    const json_t *summary = get_value(report, KEY_summary);
    json_auto_t *rows = json_copy(report_rows(report));
    size_t count = min_u64(BARS, json_array_size(rows));
    double hdf5_s = get_real(summary, KEY_hdf5_s), rest_s = 0;
    if (!count)
        return;
    rows_sort(rows, KEY_self_s, DESCENDING);
    for (size_t i = count; i < json_array_size(rows); i++)
        rest_s += get_real(json_array_get(rows, i), KEY_self_s);
    plot_figure(plot, "h5prof-time", "Where the time went",
                text_format("%.80s", command_of(report)),
                "Self time (s), summed over processes and threads", "");
    plot_bars(plot, count + 1 + (rest_s > 0));
    plot_series(plot, NULL, PLOT_BARS " linetype 2");
    for (size_t i = 0; i < count + (rest_s > 0); i++) {
        plot_tic(plot, "y", (double)i,
                 i < count ? get_text(json_array_get(rows, i), KEY_name) : "other HDF5 calls");
        plot_point(plot, "%zu 0 %g", i,
                   i < count ? get_real(json_array_get(rows, i), KEY_self_s) : rest_s);
    }
    plot_series(plot, NULL, PLOT_BARS " linetype 8");
    plot_tic(plot, "y", (double)(count + (rest_s > 0)), "outside these calls");
    plot_point(plot, "%zu 0 %g", count + (rest_s > 0),
               fmax(0, hdf5_s / get_real(summary, KEY_hdf5_share) - hdf5_s));
}

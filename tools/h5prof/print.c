#include "print.h"

#include "report/findings_text.h"
#include "report/packed_rows.h"
#include "report/table.h"

#define DATASETS_SHOWN 15
#define PROCESSES_SHOWN 32

/* Calls overlap enough to explain when their own times add up to so much more than the whole. */
#define NOTED_OVERLAP 1.05

static void print_hdf5_time(const json_t *report, size_t processes, FILE *out)
{
    const json_t *summary = get_value(report, KEY_summary);

    fprintf(out, ", %.1f%% of it in HDF5 %s (%s", 100 * get_real(summary, KEY_hdf5_share),
            text_safe(get_text(report_environment(report), KEY_hdf5)),
            label_seconds(get_real(summary, KEY_hdf5_s)).text);
    if (processes > 1)
        fprintf(out, " over %zu processes", processes);
    if (get_real(summary, KEY_whole_s) > get_real(summary, KEY_elapsed_s))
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
                        "Threads were in HDF5 at once, mostly waiting for each other. Times are "
                        "summed over them; 'Of run' divides each moment among the calls in it.",
                        out);
}

static void print_summary(const json_t *report, FILE *out)
{
    const json_t *summary = get_value(report, KEY_summary);
    size_t processes = json_array_size(get_value(report, KEY_processes));

    fprintf(out, "\nh5prof: %s in all", label_seconds(get_real(summary, KEY_elapsed_s)).text);
    if (processes > 0)
        print_hdf5_time(report, processes, out);
    print_outcome(summary, out);
    fputc('\n', out);
    if (processes == 0)
        return;

    print_io(summary, out);
    print_overlap(report, out);
    if (has_value(summary, KEY_slowest_rank))
        fprintf(out, "Rank %.0f spent longest in HDF5, %.0f%% above the mean.\n",
                get_real(summary, KEY_slowest_rank), 100 * get_real(summary, KEY_imbalance));
    fputc('\n', out);
}

static void print_next_table(const json_t *rows, const enum key *fields, size_t limit, FILE *out)
{
    if (json_array_size(rows) > 0)
        fputc('\n', out);
    table_print(rows, NULL, fields, limit, out);
}

static void print_datasets(const json_t *packed, FILE *out)
{
    json_auto_t *datasets = packed_rows_open(packed, DATASETS_SHOWN);

    const enum key *traffic =
        KEYS(KEY_name, KEY_file, KEY_opens, KEY_calls, KEY_elapsed_s, KEY_requested_bytes,
             KEY_read_bytes, KEY_read_calls, KEY_written_bytes, KEY_write_calls);
    print_next_table(datasets, traffic, DATASETS_SHOWN, out);

    const enum key *layout = KEYS(KEY_name, KEY_file, KEY_layout, KEY_shape, KEY_type, KEY_chunk,
                                  KEY_filter, KEY_cache_bytes, KEY_slots, KEY_w0, KEY_commonest);
    print_next_table(datasets, layout, DATASETS_SHOWN, out);
}

/* The processes have these figures only under --trace. */
static void print_trace_buffers(const json_t *processes, FILE *out)
{
    if (!has_value(json_array_get(processes, 0), KEY_entries))
        return;

    const enum key *fields =
        KEYS(KEY_name, KEY_pid, KEY_rank, KEY_entry_bytes, KEY_capacity, KEY_entries, KEY_spilled);
    fputs("\nThe trace's buffer in each process:", out);
    print_next_table(processes, fields, PROCESSES_SHOWN, out);
}

void h5prof_print(const json_t *report, const enum key *fields, FILE *out)
{
    print_summary(report, out);

    const enum key *usual = KEYS(KEY_name, KEY_calls, KEY_total_s, KEY_self_s, KEY_mean_s,
                                 KEY_max_s, KEY_share, KEY_rank_min_s, KEY_rank_max_s);
    table_print(report_rows(report), fields, usual, ALL_ROWS, out);
    print_datasets(get_value(report, KEY_datasets), out);

    const enum key *rank_fields =
        KEYS(KEY_rank, KEY_host, KEY_hdf5_s, KEY_read_bytes, KEY_written_bytes);
    print_next_table(get_value(report, KEY_ranks), rank_fields, PROCESSES_SHOWN, out);
    print_trace_buffers(get_value(report, KEY_processes), out);

    findings_print(report, out);
}

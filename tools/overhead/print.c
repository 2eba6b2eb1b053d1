#include "show.h"

#include "app/dataset_options.h"
#include "dataset/create.h"
#include "report/dataset_json.h"
#include "report/report.h"
#include "report/table.h"

#include <string.h>

#define DATASETS_SHOWN 25
#define FILES_SHOWN 25

const struct file_part file_parts[FILE_PARTS] = {{KEY_data_bytes, "data"},
                                                 {KEY_index_bytes, "chunk indexes"},
                                                 {KEY_metadata_bytes, "other metadata"},
                                                 {KEY_user_block_bytes, "user block"},
                                                 {KEY_remainder_bytes, NULL}};

const char *experiment_phrase(const json_t *report)
{
    const json_t *parameters = report_parameters(report);
    return text_safe(text_format("%s; split ratios %s; cache %s; HDF5 %s",
                                 dataset_phrase(parameters),
                                 column_text(UNIT_TEXT, get_value(parameters, KEY_split_ratios)),
                                 get_flag(parameters, KEY_cache) ? "on" : "off",
                                 get_text(report_environment(report), KEY_hdf5)));
}

static void print_totals(const json_t *totals, FILE *out)
{
    double size = get_real(totals, KEY_file_bytes);
    if (has_value(totals, KEY_error)) {
        fprintf(out, "\nNot audited: %s\n", text_safe(get_text(totals, KEY_error)));
        return;
    }
    fprintf(out, "\n%s: %s bytes, %s %s", text_safe(get_text(totals, KEY_file)),
            label_count(size).text, label_count(get_real(totals, KEY_datasets)).text,
            get_real(totals, KEY_datasets) == 1 ? "dataset" : "datasets");
    if (get_real(totals, KEY_unfollowed_links) > 0)
        fprintf(out, "; soft and external links not followed: %.0f",
                get_real(totals, KEY_unfollowed_links));
    fputc('\n', out);
    for (size_t i = 0; i < FILE_PARTS; i++) {
        double bytes = get_real(totals, file_parts[i].key);
        if (bytes > 0 || file_parts[i].key != KEY_user_block_bytes)
            fprintf(out, "  %17s %5.1f%%  %s\n", label_count(bytes).text, 100 * bytes / size,
                    file_parts[i].title ? file_parts[i].title
                                        : text_safe(get_text(totals, KEY_remainder)));
    }
}

static void print_audit(const json_t *report, const enum key *fields, FILE *out)
{
    const json_t *files = get_value(report, KEY_files);
    size_t shown = 0;
    struct key_list usual = {0};
    key_list_add(&usual, json_array_size(files) > 1 ? KEYS(KEY_name, KEY_file) : KEYS(KEY_name));
    key_list_add(&usual,
                 KEYS(KEY_layout, KEY_index, KEY_chunks, KEY_possible_chunks, KEY_logical_bytes,
                      KEY_stored_bytes, KEY_index_bytes, KEY_padding_bytes, KEY_compression_ratio));
    table_print(report_rows(report), fields, usual.keys, fields ? ALL_ROWS : DATASETS_SHOWN, out);
    EACH (totals, files)
        if (shown++ < FILES_SHOWN || has_value(totals, KEY_error))
            print_totals(totals, out);
    if (shown > FILES_SHOWN)
        fprintf(out, "\n... of %zu files; --format json has them all\n", shown);
    findings_print(report, true, out);
    if (!json_array_size(get_value(report, KEY_findings)))
        fputs("\nNo findings.\n", out);
}

static void print_advice(const json_t *advice, FILE *out)
{
    const json_t *trials = get_value(advice, KEY_trials), *ratios = json_array_get(trials, 1);
    fprintf(out, "\nAdvice for the %s order, each line proved by a run:\n",
            text_safe(get_text(advice, KEY_name)));
    table_print(trials, NULL,
                KEYS(KEY_name, KEY_index, KEY_split_ratios, KEY_index_bytes, KEY_file_bytes,
                     KEY_bytes_per_chunk, KEY_saving_bytes, KEY_readable_by),
                ALL_ROWS, out);
    if (!(get_real(advice, KEY_saving_bytes) > 0)) {
        fputs("The present settings are already the best.\n", out);
        return;
    }
    fprintf(out, "%s has the least overhead, saves %s, and is read by %s:\n",
            text_safe(get_text(advice, KEY_index)),
            label_bytes(get_real(advice, KEY_saving_bytes)).text,
            text_safe(get_text(advice, KEY_readable_by)));
    snippet_print(get_text(advice, KEY_fix), out);
    if (!strcmp(get_text(advice, KEY_index), "btree1") || !(get_real(ratios, KEY_saving_bytes) > 0))
        return;
    fprintf(out, "To stay readable by HDF5 1.8, these ratios save %s:\n",
            label_bytes(get_real(ratios, KEY_saving_bytes)).text);
    snippet_print(get_text(ratios, KEY_fix), out);
}

void overhead_print(const json_t *report, const enum key *fields, FILE *out)
{
    const char *test = get_text(report_parameters(report), KEY_test);
    const json_t *rows = report_rows(report);
    if (!strcmp(test, "audit")) {
        print_audit(report, fields, out);
    } else if (!fields && !strcmp(test, "listing")) {
        EACH (point, get_value(json_array_get(rows, 0), KEY_growth))
            fprintf(out, "%4.0f %8.3f ***\n", json_number_value(json_array_get(point, 0)),
                    json_number_value(json_array_get(point, 1)));
    } else if (!fields && !strcmp(test, "classic")) {
        fputs("Style   Bytes/Chunk\n-----   -----------\n", out);
        EACH (row, rows)
            fprintf(out, "%-7s %8.3f\n", text_safe(get_text(row, KEY_name)),
                    get_real(row, KEY_bytes_per_chunk));
    } else {
        if (!fields)
            fprintf(out, "%s\n", experiment_phrase(report));
        table_print(rows, fields,
                    KEYS(KEY_name, KEY_index, KEY_chunks, KEY_index_bytes, KEY_other_bytes,
                         KEY_bytes_per_chunk, KEY_node_fill, KEY_elapsed_s, KEY_mean_s,
                         KEY_lookup_s, KEY_lookup_reads, KEY_skipped),
                    ALL_ROWS, out);
        findings_print(report, true, out);
        EACH (advice, get_value(report, KEY_advice))
            print_advice(advice, out);
    }
}

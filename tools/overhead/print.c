#include "show.h"

#include "app/spec.h"
#include "report/table.h"

#include <string.h>

#define DATASETS_SHOWN 25
#define FILES_SHOWN 25

const char *const file_parts[FILE_PARTS][2] = {{"data_bytes", "data"},
                                               {"index_bytes", "chunk indexes"},
                                               {"metadata_bytes", "other metadata"},
                                               {"user_block_bytes", "user block"},
                                               {"remainder_bytes", NULL}};

const char *experiment_phrase(const json_t *report)
{
    const json_t *parameters = report_parameters(report);
    return text_safe(
        text_format("%s; split ratios %s; cache %s; HDF5 %s", spec_phrase(parameters),
                    column_text(UNIT_TEXT, json_object_get(parameters, "split_ratios")),
                    get_flag(parameters, "cache") ? "on" : "off",
                    get_text(report_environment(report), "hdf5")));
}

static void print_totals(const json_t *totals, FILE *out)
{
    double size = get_real(totals, "file_bytes");
    if (has_value(totals, "error")) {
        fprintf(out, "\nNot audited: %s\n", text_safe(get_text(totals, "error")));
        return;
    }
    fprintf(out, "\n%s: %s bytes, %s %s", text_safe(get_text(totals, "file")),
            label_count(size).text, label_count(get_real(totals, "datasets")).text,
            get_real(totals, "datasets") == 1 ? "dataset" : "datasets");
    if (get_real(totals, "unfollowed_links") > 0)
        fprintf(out, "; soft and external links not followed: %.0f",
                get_real(totals, "unfollowed_links"));
    fputc('\n', out);
    for (size_t i = 0; i < FILE_PARTS; i++) {
        double bytes = get_real(totals, file_parts[i][0]);
        if (bytes > 0 || strcmp(file_parts[i][0], "user_block_bytes") != 0)
            fprintf(out, "  %17s %5.1f%%  %s\n", label_count(bytes).text, 100 * bytes / size,
                    file_parts[i][1] ? file_parts[i][1] : text_safe(get_text(totals, "remainder")));
    }
}

static void print_audit(const json_t *report, const char *fields, FILE *out)
{
    const json_t *files = json_object_get(report, "files");
    size_t shown = 0;
    table_print(
        report_rows(report), fields,
        text_format("name,%slayout,index,chunks,possible_chunks,logical_bytes,stored_bytes,index_"
                    "bytes,padding_bytes,compression_ratio",
                    json_array_size(files) > 1 ? "file," : ""),
        fields ? 0 : DATASETS_SHOWN, out);
    EACH (totals, files)
        if (shown++ < FILES_SHOWN || has_value(totals, "error"))
            print_totals(totals, out);
    if (shown > FILES_SHOWN)
        fprintf(out, "\n... of %zu files; --format json has them all\n", shown);
    findings_print(report, true, out);
    if (!json_array_size(json_object_get(report, "findings")))
        fputs("\nNo findings.\n", out);
}

static void print_advice(const json_t *advice, FILE *out)
{
    const json_t *trials = json_object_get(advice, "trials"), *ratios = json_array_get(trials, 1);
    fprintf(out, "\nAdvice for the %s order, each line proved by a run:\n",
            text_safe(get_text(advice, "name")));
    table_print(
        trials, NULL,
        "name,index,split_ratios,index_bytes,file_bytes,bytes_per_chunk,saving_bytes,readable_by",
        0, out);
    if (!(get_real(advice, "saving_bytes") > 0)) {
        fputs("The present settings are already the best.\n", out);
        return;
    }
    fprintf(out, "%s has the least overhead, saves %s, and is read by %s:\n",
            text_safe(get_text(advice, "index")),
            label_bytes(get_real(advice, "saving_bytes")).text,
            text_safe(get_text(advice, "readable_by")));
    snippet_print(get_text(advice, "fix"), out);
    if (!strcmp(get_text(advice, "index"), "btree1") || !(get_real(ratios, "saving_bytes") > 0))
        return;
    fprintf(out, "To stay readable by HDF5 1.8, these ratios save %s:\n",
            label_bytes(get_real(ratios, "saving_bytes")).text);
    snippet_print(get_text(ratios, "fix"), out);
}

void overhead_print(const json_t *report, const char *fields, FILE *out)
{
    const char *test = get_text(report_parameters(report), "test");
    const json_t *rows = report_rows(report);
    if (!strcmp(test, "audit")) {
        print_audit(report, fields, out);
    } else if (!fields && !strcmp(test, "listing")) {
        EACH (point, json_object_get(json_array_get(rows, 0), "growth"))
            fprintf(out, "%4.0f %8.3f ***\n", json_number_value(json_array_get(point, 0)),
                    json_number_value(json_array_get(point, 1)));
    } else if (!fields && !strcmp(test, "classic")) {
        fputs("Style   Bytes/Chunk\n-----   -----------\n", out);
        EACH (row, rows)
            fprintf(out, "%-7s %8.3f\n", text_safe(get_text(row, "name")),
                    get_real(row, "bytes_per_chunk"));
    } else {
        if (!fields)
            fprintf(out, "%s\n", experiment_phrase(report));
        table_print(
            rows, fields,
            "name,index,chunks,index_bytes,other_bytes,bytes_per_chunk,node_fill,elapsed_s,mean_s,"
            "lookup_s,lookup_reads,skipped",
            0, out);
        findings_print(report, true, out);
        EACH (advice, json_object_get(report, "advice"))
            print_advice(advice, out);
    }
}

#include "show.h"

#include "app/dataset_options.h"
#include "dataset/create.h"
#include "report/dataset_json.h"
#include "report/ranks.h"
#include "report/report.h"
#include "report/table.h"

#include <string.h>

bool is_classic(const json_t *report)
{
    return !strcmp(get_text(report_parameters(report), KEY_test), "classic");
}

const char *workload_phrase(const json_t *report)
{
    static const enum key flags[] = {KEY_direct, KEY_cold, KEY_sync, KEY_file_per_rank,
                                     KEY_collective};

    const json_t *parameters = report_parameters(report), *environment = report_environment(report);
    const char *phrase = dataset_phrase(parameters);
    if (!is_classic(report)) {
        const char *size =
            text_format("%s, %s", label_bytes(get_real(parameters, KEY_size_bytes)).text,
                        *get_text(parameters, KEY_order) == 'r' ? "random" : "sequential");
        phrase = has_value(parameters, KEY_chunk) || get_shape(parameters, KEY_shape).rank > 1
                     ? text_join(size, ", ", phrase)
                     : size;
    }
    if (has_value(parameters, KEY_ranks))
        phrase = text_format("%s, %.0f ranks, %s", phrase, get_real(parameters, KEY_ranks),
                             get_text(parameters, KEY_decomposition));
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (get_flag(parameters, flags[i]))
            phrase = text_join(phrase, ", ", key_name(flags[i]));
    return text_safe(text_format("%s; HDF5 %s (%s) on %s", phrase, get_text(environment, KEY_hdf5),
                                 get_text(parameters, KEY_driver),
                                 has_value(environment, KEY_file_system)
                                     ? get_text(environment, KEY_file_system)
                                     : "an unknown file system"));
}

static void print_classic(const json_t *row, FILE *out)
{
    fprintf(out, "%-16s%.3fuser %.3fsystem %.3felapsed %10s", text_safe(get_text(row, KEY_name)),
            get_real(row, KEY_user_s), get_real(row, KEY_system_s), get_real(row, KEY_elapsed_s),
            label_rate(get_real(row, KEY_bytes_per_s)).text);
    if (has_value(row, KEY_ratio))
        fprintf(out, "  %.3fx raw", get_real(row, KEY_ratio));
    if (has_value(row, KEY_ratio_low))
        fprintf(out, " (%.3f to %.3f)", get_real(row, KEY_ratio_low),
                get_real(row, KEY_ratio_high));
    fputc('\n', out);
}

void iopipe_print(const json_t *report, const enum key *fields, FILE *out)
{
    const json_t *rows = report_rows(report), *answers = get_value(report, KEY_answer);
    json_auto_t *ran = json_array();
    EACH (row, rows)
        if (!has_value(row, KEY_skipped))
            json_array_append(ran, row);
    if (!fields)
        fprintf(
            out, "%s%s\n",
            is_classic(report)
                ? text_format("Cached requests of %s bytes: ",
                              label_count(get_real(report_parameters(report), KEY_size_bytes)).text)
                : "",
            workload_phrase(report));
    if (is_classic(report) && !fields) {
        EACH (row, ran)
            print_classic(row, out);
    } else {
        table_print(ran, fields,
                    KEYS(KEY_name, KEY_request_bytes, KEY_depth, KEY_achieved_depth,
                         KEY_bytes_per_s, KEY_median_bytes_per_s, KEY_run_rsd, KEY_ratio,
                         KEY_median_s, KEY_p99_s, KEY_resident_bytes, KEY_slowest_rank,
                         KEY_imbalance, KEY_collective, KEY_path),
                    ALL_ROWS, out);
    }
    EACH (row, rows)
        if (has_value(row, KEY_skipped))
            fprintf(out, "%s: skipped: %s\n", row_title(row, rows),
                    text_safe(get_text(row, KEY_skipped)));
    EACH (row, rows)
        if (has_value(row, KEY_not_collective) &&
            get_flag(report_parameters(report), KEY_collective))
            fprintf(out, "%s: HDF5 did not do collective I/O: %s\n", row_title(row, rows),
                    text_safe(get_text(row, KEY_not_collective)));
    if (progress_verbose())
        ranks_print(report,
                    KEYS(KEY_name, KEY_request_bytes, KEY_depth, KEY_rank, KEY_host, KEY_bytes,
                         KEY_calls, KEY_elapsed_s, KEY_mean_s, KEY_max_s),
                    out);
    if (get_flag(report_parameters(report), KEY_verify) && json_array_size(ran))
        fputs("All data was verified.\n", out);
    if (answers)
        fputc('\n', out);
    for (int i = 0; i < 2; i++)
        if (has_value(answers, i ? KEY_read : KEY_write))
            text_put_folded("", get_text(get_value(answers, i ? KEY_read : KEY_write), KEY_text),
                            out);
}

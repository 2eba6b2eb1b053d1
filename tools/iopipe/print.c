#include "show.h"

#include "app/spec.h"
#include "report/ranks.h"
#include "report/table.h"

#include <string.h>

bool is_classic(const json_t *report)
{
    return !strcmp(get_text(report_parameters(report), "test"), "classic");
}

const char *workload_phrase(const json_t *report)
{
    static const char *const flags[] = {"direct", "cold", "sync", "file_per_rank", "collective"};
    const json_t *parameters = report_parameters(report), *environment = report_environment(report);
    const char *phrase = spec_phrase(parameters);
    if (!is_classic(report)) {
        const char *size =
            text_format("%s, %s", label_bytes(get_real(parameters, "size_bytes")).text,
                        *get_text(parameters, "order") == 'r' ? "random" : "sequential");
        phrase = has_value(parameters, "chunk") || get_shape(parameters, "shape").rank > 1
                     ? text_join(size, ", ", phrase)
                     : size;
    }
    if (has_value(parameters, "ranks"))
        phrase = text_format("%s, %.0f ranks, %s", phrase, get_real(parameters, "ranks"),
                             get_text(parameters, "decomposition"));
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (get_flag(parameters, flags[i]))
            phrase = text_join(phrase, ", ", flags[i]);
    return text_safe(text_format("%s; HDF5 %s (%s) on %s", phrase, get_text(environment, "hdf5"),
                                 get_text(parameters, "driver"),
                                 has_value(environment, "file_system")
                                     ? get_text(environment, "file_system")
                                     : "an unknown file system"));
}

static void print_classic(const json_t *row, FILE *out)
{
    fprintf(out, "%-16s%.3fuser %.3fsystem %.3felapsed %10s", text_safe(get_text(row, "name")),
            get_real(row, "user_s"), get_real(row, "system_s"), get_real(row, "elapsed_s"),
            label_rate(get_real(row, "bytes_per_s")).text);
    if (has_value(row, "ratio"))
        fprintf(out, "  %.3fx raw", get_real(row, "ratio"));
    if (has_value(row, "ratio_low"))
        fprintf(out, " (%.3f to %.3f)", get_real(row, "ratio_low"), get_real(row, "ratio_high"));
    fputc('\n', out);
}

void iopipe_print(const json_t *report, const char *fields, FILE *out)
{
    const json_t *rows = report_rows(report), *answers = json_object_get(report, "answer");
    json_auto_t *ran = json_array();
    EACH (row, rows)
        if (!has_value(row, "skipped"))
            json_array_append(ran, row);
    if (!fields)
        fprintf(
            out, "%s%s\n",
            is_classic(report)
                ? text_format("Cached requests of %s bytes: ",
                              label_count(get_real(report_parameters(report), "size_bytes")).text)
                : "",
            workload_phrase(report));
    if (is_classic(report) && !fields) {
        EACH (row, ran)
            print_classic(row, out);
    } else {
        table_print(
            ran, fields,
            "name,request_bytes,depth,achieved_depth,bytes_per_s,median_bytes_per_s,run_rsd,ratio,"
            "median_s,p99_s,resident_bytes,slowest_rank,imbalance,collective,path",
            0, out);
    }
    EACH (row, rows)
        if (has_value(row, "skipped"))
            fprintf(out, "%s: skipped: %s\n", row_title(row, rows),
                    text_safe(get_text(row, "skipped")));
    EACH (row, rows)
        if (has_value(row, "not_collective") && get_flag(report_parameters(report), "collective"))
            fprintf(out, "%s: HDF5 did not do collective I/O: %s\n", row_title(row, rows),
                    text_safe(get_text(row, "not_collective")));
    if (progress_verbose())
        ranks_print(report, "name,request_bytes,depth,rank,host,bytes,calls,elapsed_s,mean_s,max_s",
                    out);
    if (get_flag(report_parameters(report), "verify") && json_array_size(ran))
        fputs("All data was verified.\n", out);
    if (answers)
        fputc('\n', out);
    for (int i = 0; i < 2; i++)
        if (has_value(answers, i ? "read" : "write"))
            text_put_folded("", get_text(json_object_get(answers, i ? "read" : "write"), "text"),
                            out);
}

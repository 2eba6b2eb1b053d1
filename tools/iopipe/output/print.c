/* iopipe's report as text. */
#include "iopipe/output/internal.h"

#include "app/progress.h"

#include <string.h>

bool is_classic_report(const json_t *report)
{
    return has_text(report_parameters(report), KEY_test, TEST_CLASSIC);
}

static const char *user_dataset_phrase(const json_t *parameters)
{
    struct shape shape = get_shape(parameters, KEY_shape);
    struct shape part = get_shape(parameters, KEY_window);
    const char *which = shape_equal(&shape, &part)
                            ? ""
                            : text_format("its first %s, ", label_shape(&part, "x").text);

    return text_format("%s in %s (%s), %s%s stored in %s%s", get_text(parameters, KEY_dataset),
                       get_text(parameters, KEY_file), dataset_phrase(parameters), which,
                       label_bytes(get_real(parameters, KEY_logical_bytes)).text,
                       label_bytes(get_real(parameters, KEY_size_bytes)).text,
                       has_text(parameters, KEY_order, "random") ? ", random" : "");
}

static const char *device_test_phrase(const json_t *parameters)
{
    if (has_text(parameters, KEY_test, TEST_DATASET))
        return user_dataset_phrase(parameters);

    const char *size =
        text_format("%s, %s", label_bytes(get_real(parameters, KEY_size_bytes)).text,
                    has_text(parameters, KEY_order, "random") ? "random" : "sequential");

    /* The size says all that there is to say of one contiguous axis. */
    if (!has_value(parameters, KEY_chunk) && get_shape(parameters, KEY_shape).rank <= 1)
        return size;
    return text_join(size, ", ", dataset_phrase(parameters));
}

/* NULL if nothing was written. */
static const char *writes_phrase(const json_t *report)
{
    const json_t *parameters = report_parameters(report);

    if (!is_classic_report(report) && !strstr(get_text(parameters, KEY_op), "write"))
        return NULL;
    return get_flag(parameters, KEY_fresh) ? "writing a new file" : "overwriting";
}

const char *caption_of(const json_t *report)
{
    static const enum key flags[] = {KEY_direct, KEY_cold, KEY_sync, KEY_file_per_rank,
                                     KEY_collective};

    const json_t *parameters = report_parameters(report);
    const json_t *environment = report_environment(report);

    const char *phrase =
        is_classic_report(report) ? dataset_phrase(parameters) : device_test_phrase(parameters);
    if (writes_phrase(report))
        phrase = text_join(phrase, ", ", writes_phrase(report));
    if (has_value(parameters, KEY_ranks))
        phrase = text_format("%s, %.0f ranks, %s", phrase, get_real(parameters, KEY_ranks),
                             get_text(parameters, KEY_decomposition));
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (get_flag(parameters, flags[i]))
            phrase = text_join(phrase, ", ", key_name(flags[i]));

    const char *file_system = "an unknown file system";
    if (has_value(environment, KEY_file_system))
        file_system = get_text(environment, KEY_file_system);

    return text_safe(text_format("%s; HDF5 %s (%s) on %s", phrase, get_text(environment, KEY_hdf5),
                                 get_text(parameters, KEY_driver), file_system));
}

static void print_heading(const json_t *report, FILE *out)
{
    if (is_classic_report(report))
        fprintf(out, "Cached requests of %s bytes: ",
                label_count(get_real(report_parameters(report), KEY_size_bytes)).text);
    fprintf(out, "%s\n", caption_of(report));
}

/* In the format of the classic tool, with the ratio after it. */
static void print_classic_row(const json_t *row, FILE *out)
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

static void print_rows(const json_t *report, const json_t *rows, const enum key *fields, FILE *out)
{
    if (is_classic_report(report) && !fields) {
        EACH (row, rows)
            print_classic_row(row, out);
        return;
    }

    table_print(rows, fields,
                KEYS(KEY_name, KEY_request_bytes, KEY_depth, KEY_achieved_depth, KEY_bytes_per_s,
                     KEY_median_bytes_per_s, KEY_run_rsd, KEY_ratio, KEY_median_s, KEY_p99_s,
                     KEY_resident_bytes, KEY_slowest_rank, KEY_imbalance, KEY_collective, KEY_path),
                ALL_ROWS, out);
}

/* A line for each row that has a reason under `key`. */
static void print_reasons(const json_t *rows, enum key key, const char *what, FILE *out)
{
    EACH (row, rows) {
        ARENA_SCOPE;

        if (has_value(row, key))
            fprintf(out, "%s: %s: %s\n", row_title(row, rows), what, text_safe(get_text(row, key)));
    }
}

static void print_answer(const json_t *answers, enum key operation, FILE *out)
{
    const json_t *answer = get_value(answers, operation);

    if (has_value(answer, KEY_text))
        text_put_folded("", get_text(answer, KEY_text), out);
    if (has_value(answer, KEY_command))
        snippet_print(get_text(answer, KEY_command), out);
}

static void print_answers(const json_t *report, FILE *out)
{
    const json_t *answers = get_value(report, KEY_answer);
    if (!answers)
        return;

    fputc('\n', out);
    print_answer(answers, KEY_write, out);
    print_answer(answers, KEY_read, out);
}

void iopipe_print(const json_t *report, const struct view *view, FILE *out)
{
    const enum key *fields = view->fields;
    const json_t *parameters = report_parameters(report);
    const json_t *rows = report_rows(report);

    json_auto_t *measured = json_array();
    EACH (row, rows)
        if (!has_value(row, KEY_skipped))
            add_value(measured, row);

    if (!fields)
        print_heading(report, out);
    print_rows(report, measured, fields, out);

    print_reasons(rows, KEY_skipped, "skipped", out);
    if (get_flag(parameters, KEY_collective))
        print_reasons(rows, KEY_not_collective, "HDF5 did not do collective I/O", out);

    if (progress_verbose())
        ranks_print(report,
                    KEYS(KEY_name, KEY_request_bytes, KEY_depth, KEY_rank, KEY_host, KEY_bytes,
                         KEY_calls, KEY_elapsed_s, KEY_mean_s, KEY_max_s),
                    out);

    if (get_flag(parameters, KEY_verify) && json_array_size(measured) > 0)
        fputs("All data was verified.\n", out);
    print_answers(report, out);
}

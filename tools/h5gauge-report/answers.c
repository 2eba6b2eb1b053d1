/* What each kind of result says, in words. */
#include "page.h"

#include "app/dataset_options.h"
#include "dataset/create.h"
#include "report/dataset_json.h"
#include "report/report.h"

#include <string.h>

static bool is(const json_t *report, const char *tool, const char *test)
{
    return !strcmp(get_text(report, KEY_tool), tool) &&
           (!test || !strcmp(get_text(report_parameters(report), KEY_test), test));
}

const char *answers_heading(const json_t *report)
{
    if (is(report, "iopipe", NULL))
        return is(report, "iopipe", "classic") ? "What HDF5 costs over POSIX"
                                               : "The share of the device reached";
    if (is(report, "chunk", NULL))
        return is(report, "chunk", "classic") ? "The chunk cache, in the classic test"
               : has_value(report_parameters(report), KEY_file) ||
                       has_value(report_parameters(report), KEY_trace)
                   ? "The cache cliff"
                   : "The cache cliff, on a made-up dataset";
    if (is(report, "overhead", NULL))
        return is(report, "overhead", "audit") ? "Where the bytes go" : "Index overhead";
    return "The profiled program";
}

static void say(json_t *answers, const char *sentence)
{
    json_array_append_new(answers, json_string(text_valid(sentence)));
}

static void answer_iopipe(const json_t *report, json_t *answers)
{
    static const char *const rows[][2] = {{"in hdf5", "Reading cached data"},
                                          {"out hdf5", "Writing to the page cache"},
                                          {"in hdf5 partial", "Reading a part of each row"}};
    const json_t *answer = get_value(report, KEY_answer);
    for (size_t i = 0; !answer && i < COUNT_OF(rows); i++)
        EACH (row, report_rows(report))
            if (!strcmp(get_text(row, KEY_name), rows[i][0]) && has_value(row, KEY_ratio))
                say(answers, text_format("%s, HDF5 reaches %.0f%% of POSIX's bandwidth (%s).",
                                         rows[i][1], 100 * get_real(row, KEY_ratio),
                                         label_rate(get_real(row, KEY_bytes_per_s)).text));
    for (int i = 0; i < 2; i++)
        if (has_value(answer, i ? KEY_write : KEY_read))
            say(answers, get_text(get_value(answer, i ? KEY_write : KEY_read), KEY_text));
}

/* The rows with the least and the most of a figure, among those whose "index" is `index`, unless
 * that is NULL. */
static bool extremes(const json_t *report, enum key field, const char *index, const json_t **least,
                     const json_t **most)
{
    *least = *most = NULL;
    EACH (row, report_rows(report)) {
        if (!has_value(row, field) || (index && strcmp(get_text(row, KEY_index), index) != 0))
            continue;
        *least = get_real(row, field) >= get_real(*least, field) ? *least : row;
        *most = get_real(row, field) <= get_real(*most, field) ? *most : row;
    }
    return *least;
}

static void answer_chunk(const json_t *report, json_t *answers)
{
    const json_t *least, *most, *advice = get_value(report, KEY_advice),
                                *cache = get_value(advice, KEY_cache),
                                *rechunk = get_value(advice, KEY_rechunk);
    double edge = get_real(cache ? cache : get_value(report, KEY_series), KEY_edge_bytes),
           present_s = get_real(get_value(advice, KEY_present), KEY_predicted_s);
    struct shape chunk = get_shape(rechunk, KEY_chunk);
    if (extremes(report, KEY_efficiency, NULL, &least, &most)) {
        struct shape window = get_shape(least, KEY_window);
        say(answers,
            text_format("%s: %s%s%s%s moves %s bytes for each that it uses, with a cache of %s.",
                        has_value(least, KEY_dataset) ? get_text(least, KEY_dataset)
                                                      : dataset_phrase(report_parameters(report)),
                        least == most ? "" : "at worst, ", get_text(least, KEY_name),
                        window.rank ? " " : "", label_shape(&window, "x").text,
                        label_factor(1 / get_real(least, KEY_efficiency)).text,
                        label_bytes(get_real(least, KEY_cache_bytes)).text));
    }
    if (edge > 0)
        say(answers,
            text_format("The cliff is at %s: no larger cache within the budget does better.",
                        label_bytes(edge).text));
    if (cache && !get_flag(advice, KEY_already_good))
        say(answers, text_format("A cache of %s is predicted to be %s times as fast.",
                                 label_bytes(get_real(cache, KEY_bytes)).text,
                                 label_factor(present_s / get_real(cache, KEY_predicted_s)).text));
    if (chunk.rank)
        say(answers,
            text_format("Chunks of %s are predicted to be %s times as fast.",
                        label_shape(&chunk, "x").text,
                        label_factor(present_s / get_real(rechunk, KEY_predicted_s)).text));
}

static void answer_overhead(const json_t *report, json_t *answers)
{
    static const char *const indexes[] = {"btree1", "btree2", "earray", "farray"};
    const json_t *least, *most;
    for (size_t i = 0; i < COUNT_OF(indexes); i++) {
        if (!extremes(report, KEY_bytes_per_chunk, indexes[i], &least, &most))
            continue;
        double low = get_real(least, KEY_bytes_per_chunk),
               high = get_real(most, KEY_bytes_per_chunk);
        say(answers,
            high - low < 0.5
                ? text_format("%s costs %.0f bytes for each chunk.", indexes[i], low)
                : text_format("%s costs %.0f (%s) to %.0f (%s) bytes for each chunk.", indexes[i],
                              low, get_text(least, KEY_name), high, get_text(most, KEY_name)));
    }
    EACH (file, get_value(report, KEY_files)) {
        double size = get_real(file, KEY_file_bytes);
        if (size > 0 && json_array_size(answers) < 10)
            say(answers, text_format("%s (%s) is %.0f%% data, %.0f%% chunk indexes and %.0f%% %s.",
                                     get_text(file, KEY_file), label_bytes(size).text,
                                     100 * get_real(file, KEY_data_bytes) / size,
                                     100 * get_real(file, KEY_index_bytes) / size,
                                     100 * get_real(file, KEY_remainder_bytes) / size,
                                     get_text(file, KEY_remainder)));
    }
}

json_t *answers_of(const json_t *report)
{
    json_t *answers = json_array();
    const json_t *summary = get_value(report, KEY_summary);
    if (is(report, "iopipe", NULL))
        answer_iopipe(report, answers);
    if (is(report, "chunk", NULL))
        answer_chunk(report, answers);
    if (is(report, "overhead", NULL))
        answer_overhead(report, answers);
    if (summary)
        say(answers, text_format("It spent %.0f%% of its %s in HDF5.",
                                 100 * get_real(summary, KEY_hdf5_share),
                                 label_seconds(get_real(summary, KEY_elapsed_s)).text));
    EACH (note, get_value(report, KEY_notes))
        if (!json_array_size(answers))
            say(answers, as_text(note));
    return answers;
}

/* What each kind of result says, in words. */
#include "page.h"

#include "app/spec.h"

#include <string.h>

static bool is(const json_t *report, const char *tool, const char *test)
{
    return !strcmp(get_text(report, "tool"), tool) &&
           (!test || !strcmp(get_text(report_parameters(report), "test"), test));
}

const char *answers_heading(const json_t *report)
{
    if (is(report, "iopipe", NULL))
        return is(report, "iopipe", "classic") ? "What HDF5 costs over POSIX"
                                               : "The share of the device reached";
    if (is(report, "chunk", NULL))
        return is(report, "chunk", "classic") ? "The chunk cache, in the classic test"
               : has_value(report_parameters(report), "file") ||
                       has_value(report_parameters(report), "trace")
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
    const json_t *answer = json_object_get(report, "answer");
    for (size_t i = 0; !answer && i < COUNT_OF(rows); i++)
        EACH (row, report_rows(report))
            if (!strcmp(get_text(row, "name"), rows[i][0]) && has_value(row, "ratio"))
                say(answers, text_format("%s, HDF5 reaches %.0f%% of POSIX's bandwidth (%s).",
                                         rows[i][1], 100 * get_real(row, "ratio"),
                                         label_rate(get_real(row, "bytes_per_s")).text));
    for (int i = 0; i < 2; i++)
        if (has_value(answer, i ? "write" : "read"))
            say(answers, get_text(json_object_get(answer, i ? "write" : "read"), "text"));
}

/* The rows with the least and the most of a figure, among those whose "index" is `index`, unless
 * that is NULL. */
static bool extremes(const json_t *report, const char *field, const char *index,
                     const json_t **least, const json_t **most)
{
    *least = *most = NULL;
    EACH (row, report_rows(report)) {
        if (!has_value(row, field) || (index && strcmp(get_text(row, "index"), index) != 0))
            continue;
        *least = get_real(row, field) >= get_real(*least, field) ? *least : row;
        *most = get_real(row, field) <= get_real(*most, field) ? *most : row;
    }
    return *least;
}

static void answer_chunk(const json_t *report, json_t *answers)
{
    const json_t *least, *most, *advice = json_object_get(report, "advice"),
                                *cache = json_object_get(advice, "cache"),
                                *rechunk = json_object_get(advice, "rechunk");
    double edge = get_real(cache ? cache : json_object_get(report, "series"), "edge_bytes"),
           present_s = get_real(json_object_get(advice, "present"), "predicted_s");
    struct shape chunk = get_shape(rechunk, "chunk");
    if (extremes(report, "efficiency", NULL, &least, &most)) {
        struct shape window = get_shape(least, "window");
        say(answers,
            text_format("%s: %s%s%s%s moves %s bytes for each that it uses, with a cache of %s.",
                        has_value(least, "dataset") ? get_text(least, "dataset")
                                                    : spec_phrase(report_parameters(report)),
                        least == most ? "" : "at worst, ", get_text(least, "name"),
                        window.rank ? " " : "", label_shape(&window, "x").text,
                        label_factor(1 / get_real(least, "efficiency")).text,
                        label_bytes(get_real(least, "cache_bytes")).text));
    }
    if (edge > 0)
        say(answers,
            text_format("The cliff is at %s: no larger cache within the budget does better.",
                        label_bytes(edge).text));
    if (cache && !get_flag(advice, "already_good"))
        say(answers, text_format("A cache of %s is predicted to be %s times as fast.",
                                 label_bytes(get_real(cache, "bytes")).text,
                                 label_factor(present_s / get_real(cache, "predicted_s")).text));
    if (chunk.rank)
        say(answers, text_format("Chunks of %s are predicted to be %s times as fast.",
                                 label_shape(&chunk, "x").text,
                                 label_factor(present_s / get_real(rechunk, "predicted_s")).text));
}

static void answer_overhead(const json_t *report, json_t *answers)
{
    static const char *const indexes[] = {"btree1", "btree2", "earray", "farray"};
    const json_t *least, *most;
    for (size_t i = 0; i < COUNT_OF(indexes); i++) {
        if (!extremes(report, "bytes_per_chunk", indexes[i], &least, &most))
            continue;
        double low = get_real(least, "bytes_per_chunk"), high = get_real(most, "bytes_per_chunk");
        say(answers,
            high - low < 0.5
                ? text_format("%s costs %.0f bytes for each chunk.", indexes[i], low)
                : text_format("%s costs %.0f (%s) to %.0f (%s) bytes for each chunk.", indexes[i],
                              low, get_text(least, "name"), high, get_text(most, "name")));
    }
    EACH (file, json_object_get(report, "files")) {
        double size = get_real(file, "file_bytes");
        if (size > 0 && json_array_size(answers) < 10)
            say(answers, text_format("%s (%s) is %.0f%% data, %.0f%% chunk indexes and %.0f%% %s.",
                                     get_text(file, "file"), label_bytes(size).text,
                                     100 * get_real(file, "data_bytes") / size,
                                     100 * get_real(file, "index_bytes") / size,
                                     100 * get_real(file, "remainder_bytes") / size,
                                     get_text(file, "remainder")));
    }
}

json_t *answers_of(const json_t *report)
{
    json_t *answers = json_array();
    const json_t *summary = json_object_get(report, "summary");
    if (is(report, "iopipe", NULL))
        answer_iopipe(report, answers);
    if (is(report, "chunk", NULL))
        answer_chunk(report, answers);
    if (is(report, "overhead", NULL))
        answer_overhead(report, answers);
    if (summary)
        say(answers,
            text_format("It spent %.0f%% of its %s in HDF5.", 100 * get_real(summary, "hdf5_share"),
                        label_seconds(get_real(summary, "elapsed_s")).text));
    EACH (note, json_object_get(report, "notes"))
        if (!json_array_size(answers))
            say(answers, as_text(note));
    return answers;
}

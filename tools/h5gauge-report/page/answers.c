#include "h5gauge-report/page/internal.h"

#include "dataset/dataset.h"

#include <stdarg.h>

#define MAX_FILE_ANSWERS 10
#define SAME_COST_BYTES 0.5 /* for each chunk: costs closer than this are given as one */

struct answer_list {
    FILE *out;
    size_t count;
};

/* The rows with the least and the most of a figure; NULL if no row has it. */
struct extremes {
    const json_t *least;
    const json_t *most;
};

static bool is_test(const json_t *report, const char *test)
{
    return has_text(report_parameters(report), KEY_test, test);
}

static const char *chunk_heading(const json_t *report)
{
    const json_t *parameters = report_parameters(report);

    if (is_test(report, TEST_CLASSIC))
        return "The chunk cache, in the classic test";
    if (has_value(parameters, KEY_file) || has_value(parameters, KEY_trace))
        return "The cache cliff";
    return "The cache cliff, on a made-up dataset";
}

static const char *iopipe_heading(const json_t *report)
{
    const json_t *parameters = report_parameters(report);

    if (is_test(report, TEST_CLASSIC))
        return "What HDF5 costs over POSIX";
    if (is_test(report, TEST_DATASET))
        return "The disk or HDF5";
    if (has_text(parameters, KEY_op, "read"))
        return "The share of the device reached";
    return get_flag(parameters, KEY_fresh) ? "The share of the device reached, on a new file"
                                           : "The share of the device reached, on an existing file";
}

const char *answers_heading(const json_t *report)
{
    if (has_text(report, KEY_tool, "iopipe"))
        return iopipe_heading(report);
    if (has_text(report, KEY_tool, "chunk"))
        return chunk_heading(report);
    if (is_test(report, TEST_OBJECTS))
        return "What structure costs";
    if (has_text(report, KEY_tool, "overhead"))
        return is_test(report, TEST_AUDIT) ? "Where the bytes go" : "Index overhead";

    return "The profiled program";
}

static void add_answer(struct answer_list *answers, const char *format, ...) PRINTF_LIKE(2);

static void add_answer(struct answer_list *answers, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    html_element("li", text_vformat(format, arguments), answers->out);
    va_end(arguments);
    answers->count++;
}

static void answer_hdf5_cost(const json_t *report, const char *row_name, const char *activity,
                             const char *why_slower, struct answer_list *answers)
{
    EACH (row, report_rows(report)) {
        if (!has_text(row, KEY_name, row_name) || !has_value(row, KEY_ratio))
            continue;

        double ratio = get_real(row, KEY_ratio);
        add_answer(answers, "%s, HDF5 reaches %s, which is %.0f%% of POSIX's bandwidth.%s",
                   activity, label_rate(get_real(row, KEY_bytes_per_s)).text, 100 * ratio,
                   get_flag(row, KEY_hdf5_lags) ? why_slower : "");
    }
}

static void answer_iopipe(const json_t *report, struct answer_list *answers)
{
    const json_t *device = get_value(report, KEY_answer);

    if (!device) {
        answer_hdf5_cost(report, "in hdf5", "Reading cached data", "", answers);
        answer_hdf5_cost(report, "out hdf5", "Overwriting in the page cache", "", answers);
        answer_hdf5_cost(
            report, "in hdf5 partial", "Reading a part of each row",
            " It reads whole blocks into a buffer of its own, and then copies each row out.",
            answers);
        if (answers->count > 0 && !has_text(report_parameters(report), KEY_driver, "direct"))
            add_answer(answers, "These are speeds of memory: this test does not wait for a disk.");
        return;
    }

    if (has_value(device, KEY_read))
        add_answer(answers, "%s", get_text(get_value(device, KEY_read), KEY_text));
    if (has_value(device, KEY_write))
        add_answer(answers, "%s", get_text(get_value(device, KEY_write), KEY_text));
}

/* Among the rows of that chunk index, or all with NULL. */
static struct extremes find_extremes(const json_t *report, enum key key, const char *index)
{
    struct extremes found = {0};

    EACH (row, report_rows(report)) {
        if (!has_value(row, key) || (index && !has_text(row, KEY_index, index)))
            continue;

        if (!found.least || get_real(row, key) < get_real(found.least, key))
            found.least = row;
        if (!found.most || get_real(row, key) > get_real(found.most, key))
            found.most = row;
    }
    return found;
}

static void answer_efficiency(const json_t *report, struct answer_list *answers)
{
    struct extremes efficiency = find_extremes(report, KEY_efficiency, NULL);
    const json_t *worst = efficiency.least;
    if (!worst)
        return;

    const char *dataset = has_value(worst, KEY_dataset) ? get_text(worst, KEY_dataset)
                                                        : dataset_phrase(report_parameters(report));
    const char *pattern = get_text(worst, KEY_name);
    struct shape window = get_shape(worst, KEY_window);
    if (window.rank > 0)
        pattern = text_format("%s %s", pattern, label_shape(&window, "x").text);

    add_answer(answers, "%s: %s%s moves %s bytes for each that it uses, with a cache of %s.",
               dataset, worst == efficiency.most ? "" : "at worst, ", pattern,
               label_factor(1 / get_real(worst, KEY_efficiency)).text,
               label_bytes(get_real(worst, KEY_cache_bytes)).text);
}

static struct label speedup_label(const json_t *advice, const json_t *setting)
{
    double present_s = get_real(get_value(advice, KEY_present), KEY_predicted_s);
    return label_factor(present_s / get_real(setting, KEY_predicted_s));
}

static void answer_chunk(const json_t *report, struct answer_list *answers)
{
    const json_t *advice = get_value(report, KEY_advice);
    const json_t *cache = get_value(advice, KEY_cache);
    const json_t *rechunk = get_value(advice, KEY_rechunk);

    answer_efficiency(report, answers);

    double edge_bytes = get_real(cache ? cache : get_value(report, KEY_series), KEY_edge_bytes);
    if (edge_bytes > 0)
        add_answer(answers,
                   "The cliff is at %s: a smaller cache drops chunks just before they are needed "
                   "again, and no larger one within the budget does better.",
                   label_bytes(edge_bytes).text);

    if (cache && !get_flag(advice, KEY_already_good))
        add_answer(answers, "A cache of %s is predicted to be %s times as fast.",
                   label_bytes(get_real(cache, KEY_bytes)).text, speedup_label(advice, cache).text);

    struct shape chunk = get_shape(rechunk, KEY_chunk);
    if (get_flag(rechunk, KEY_keeps_chunks))
        add_answer(answers, "Pages of %s are predicted to be %s times as fast.",
                   label_bytes(get_real(rechunk, KEY_page_bytes)).text,
                   speedup_label(advice, rechunk).text);
    else if (chunk.rank > 0)
        add_answer(answers, "Chunks of %s are predicted to be %s times as fast.",
                   label_shape(&chunk, "x").text, speedup_label(advice, rechunk).text);
}

static void answer_index_cost(const json_t *report, const char *index, struct answer_list *answers)
{
    struct extremes cost = find_extremes(report, KEY_bytes_per_chunk, index);
    if (!cost.least)
        return;

    double least = get_real(cost.least, KEY_bytes_per_chunk);
    double most = get_real(cost.most, KEY_bytes_per_chunk);
    if (most - least < SAME_COST_BYTES)
        add_answer(answers, "%s costs %.0f bytes for each chunk.", index, least);
    else
        add_answer(answers, "%s costs %.0f (%s) to %.0f (%s) bytes for each chunk.", index, least,
                   get_text(cost.least, KEY_name), most, get_text(cost.most, KEY_name));
}

static void answer_overhead(const json_t *report, struct answer_list *answers)
{
    static const enum chunk_index indexes[] = {INDEX_BTREE1, INDEX_BTREE2, INDEX_EXTENSIBLE_ARRAY,
                                               INDEX_FIXED_ARRAY};

    for (size_t i = 0; i < COUNT_OF(indexes); i++)
        answer_index_cost(report, chunk_index_names[indexes[i]], answers);
    if (answers->count > 1 && !is_test(report, TEST_AUDIT))
        add_answer(answers, "These are HDF5's kinds of chunk index. A file has btree1, unless it "
                            "is written in the format of 1.10 (h5py's libver=\"latest\").");

    EACH (reason, get_value(get_value(report, KEY_setting), KEY_reasons))
        add_answer(answers, "%s", as_text(reason));

    EACH (file, get_value(report, KEY_files)) {
        double bytes = get_real(file, KEY_file_bytes);

        if (bytes > 0 && answers->count < MAX_FILE_ANSWERS)
            add_answer(answers, "%s (%s) is %.0f%% data, %.0f%% chunk indexes and %.0f%% %s.",
                       get_text(file, KEY_file), label_bytes(bytes).text,
                       100 * get_real(file, KEY_data_bytes) / bytes,
                       100 * get_real(file, KEY_index_bytes) / bytes,
                       100 * get_real(file, KEY_remainder_bytes) / bytes,
                       get_text(file, KEY_remainder));
    }
}

const char *answers_share_in_hdf5(const json_t *summary)
{
    return text_format("It spent %.0f%% of its %s in HDF5.",
                       100 * get_real(summary, KEY_hdf5_share),
                       label_seconds(get_real(summary, KEY_elapsed_s)).text);
}

void answers_write(const json_t *report, FILE *out)
{
    ARENA_SCOPE;
    struct answer_list answers = {.out = out};

    if (has_text(report, KEY_tool, "iopipe"))
        answer_iopipe(report, &answers);
    if (has_text(report, KEY_tool, "chunk"))
        answer_chunk(report, &answers);
    if (has_text(report, KEY_tool, "overhead"))
        answer_overhead(report, &answers);

    const json_t *summary = get_value(report, KEY_summary);
    if (has_value(summary, KEY_storage))
        add_answer(&answers, "%s", storage_sentence(report));
    if (has_value(summary, KEY_verdict))
        add_answer(&answers, "%s", secrets_public_text(get_text(summary, KEY_verdict), report));
    if (summary)
        add_answer(&answers, "%s", answers_share_in_hdf5(summary));

    /* Where there is no answer, the first note tells why. */
    const json_t *note = json_array_get(get_value(report, KEY_notes), 0);
    if (answers.count == 0 && note)
        add_answer(&answers, "%s", as_text(note));
}

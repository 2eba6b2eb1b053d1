/* h5rewrite: a copy of an HDF5 file with other chunks, filters, pages or format, and the proof that
 * it holds the same data. Each of its stages uses only those below it:
 *
 *   output   the report
 *   write    creates the copy's objects, and fills them
 *   survey   decides all about a copy, and refuses what could not be done
 *   check    compares two files as a reader would; the survey asks it about other files
 *   pair     an input and its copy, as those stages share them
 *   request  the command line, the plan, and the files of a run */
#include "app/output.h"
#include "app/permissions.h"
#include "app/progress.h"
#include "app/tool.h"
#include "base/memory.h"
#include "base/paths.h"
#include "gauge/gauge.h"
#include "h5rewrite/check/check.h"
#include "h5rewrite/output/output.h"
#include "h5rewrite/pair/pair.h"
#include "h5rewrite/request/request.h"
#include "h5rewrite/survey/survey.h"
#include "h5rewrite/write/write.h"

/* What the program itself takes, with HDF5 and its caches. */
#define BASE_MEMORY_BYTES (24 * MIB)

struct rewrite_run {
    const struct rewrite_options *options;
    const struct options *shared;
    struct saved_plan plan;
    struct file_pairs pairs;
    struct pair_list *needs; /* of each pair */
    json_t *parts;           /* of the report, for each pair */
    struct messages messages;
};

/* survey_close is due even after a failure. The plan's rules go into the current arena. */
static int survey_input(struct rewrite_run *run, size_t index, struct survey *survey)
{
    *survey = (struct survey){
        .options = run->options,
        .pairs = &run->pairs,
        .input = run->pairs.items[index].input,
        .output = run->pairs.items[index].output,
        .request = run->options->request,
        .messages = &run->messages,
    };

    int planned = run->options->plan ? saved_plan_request(&run->plan, index, &survey->request) : 1;
    if (planned < 0)
        return -1;
    if (planned == 0)
        messages_note(&run->messages, "The plan changes nothing in '%s'.", survey->input);

    step_begin("surveying %s", survey->input);
    return step_end(survey_take(survey));
}

static int find_size(const struct survey *survey, const struct staged_file *output,
                     struct outcome *outcome)
{
    struct stat status;
    if (fstat(output->fd, &status))
        return fail_errno("cannot write '%s'", survey->output);

    outcome->file_bytes = (uint64_t)status.st_size;
    return 0;
}

/* --auto never makes a file larger. The rewrite has been checked all the same, since that finds
 * damaged chunks, and follows the names of other files. */
static int take_back(struct survey *survey, const struct staged_file *output,
                     struct outcome *outcome)
{
    if (write_same_bytes(survey, output, outcome) || find_size(survey, output, outcome))
        return -1;
    return survey->options->verifies ? first_bytes_compare(survey, output->fd, survey->input_bytes)
                                     : 0;
}

static int write_and_check(struct survey *survey, struct staged_file *output, uint64_t seed,
                           struct outcome *outcome)
{
    if (write_copy(survey, output, outcome) || find_size(survey, output, outcome))
        return -1;

    bool is_too_large = outcome->file_bytes > survey->input_bytes && survey_may_copy_bytes(survey);
    if (survey->options->verifies) {
        uint64_t begun_ns = gauge_tic();
        if (!is_too_large)
            staged_file_store_meanwhile(output);

        step_begin("verifying %s", survey->output);
        if (step_end(check_copy(survey, output->fd, seed, outcome)))
            return -1;
        outcome->check_s = (double)gauge_toc(begun_ns) / NS_PER_S;
    }
    return is_too_large ? take_back(survey, output, outcome) : 0;
}

static int store(const struct survey *survey, struct staged_file *output, const char *path)
{
    struct permissions permissions;
    if (permissions_for_copy(&survey->watched.paths, path, &permissions) ||
        permissions_give(permissions, output->fd, survey->output))
        return -1;

    step_begin("storing %s", survey->output);
    return step_end(staged_file_store(output));
}

/* From the empty copy to the published one. After a failure, the output is as it was. */
static int rewrite_file(struct survey *survey, uint64_t seed, struct outcome *outcome)
{
    ARENA_SCOPE;
    uint64_t begun_ns = gauge_tic();

    /* A link is followed, so that the link itself stays. */
    struct stat status;
    bool is_link = lstat(survey->output, &status) == 0 && S_ISLNK(status.st_mode);
    const char *path = is_link ? path_resolved(survey->output) : survey->output;

    struct staged_file output;
    int result = staged_file_open(&output, path, true);
    if (result == 0)
        result = write_and_check(survey, &output, seed, outcome);
    if (result == 0)
        result = store(survey, &output, path);
    if (watched_files_check(&survey->watched) || result)
        result = -1;
    else
        result = staged_file_publish(&output, survey->options->force);
    staged_file_discard(&output);

    outcome->elapsed_s = (double)gauge_toc(begun_ns) / NS_PER_S;
    return result;
}

static int rewrite_surveyed(struct rewrite_run *run, struct survey *survey, json_t *part)
{
    struct outcome outcome = {.datasets =
                                  memory_new(survey->dataset_count, sizeof *outcome.datasets)};
    if (!outcome.datasets)
        return -1;

    int result;
    if (run->options->dry_run) {
        step_begin("sampling %s", survey->input);
        result = step_end(dry_run(survey, &outcome));
    } else {
        result = rewrite_file(survey, run->shared->seed, &outcome);
    }

    if (outcome.lost_references > 0)
        messages_warn(survey->messages,
                      "%s references in '%s' pointed to deleted objects, and are null in the copy",
                      label_count((double)outcome.lost_references).text, survey->input);

    outcome.memory_bytes += BASE_MEMORY_BYTES;
    if (result == 0) {
        report_add_rewrite(part, survey, &outcome);
        remarks_note(&survey->remarks, survey->output, &run->messages);
    }
    free(outcome.datasets);
    return result;
}

/* The surveys have found the other files that the inputs depend on, which are inputs too. */
static int begin_writing(const struct rewrite_run *run)
{
    if (check_rules_matched(&run->options->request, &run->pairs) ||
        file_pairs_check_outputs(&run->pairs, run->options, run->shared->save) ||
        output_check("--save", run->shared->save))
        return -1;
    return run->options->into && !run->options->dry_run ? output_folder(run->options->into) : 0;
}

static int refuse_early(struct rewrite_run *run, size_t index)
{
    ARENA_SCOPE;
    AUTO(survey_close) struct survey survey;

    int result = survey_input(run, index, &survey);
    run->needs[index] = survey.needs;
    survey.needs = (struct pair_list){0};
    return result;
}

static int rewrite_input(struct rewrite_run *run, size_t index, bool is_first)
{
    ARENA_SCOPE;
    struct survey survey;

    int result = survey_input(run, index, &survey);
    if (result == 0 && is_first)
        result = begin_writing(run);
    if (result == 0)
        result = rewrite_surveyed(run, &survey, json_array_get(run->parts, index));

    survey_close(&survey);
    return error_status() ? -1 : result;
}

static int list_files(struct rewrite_run *run)
{
    const struct rewrite_options *options = run->options;
    if (options->plan && saved_plan_read(&run->plan, options->plan))
        return -1;

    bool are_given = options->file_count > 0;
    if (!are_given && run->plan.files.count == 0)
        return fail("the plan in '%s' changes no file", options->plan);
    if (!are_given && !*run->plan.files.texts[0])
        return fail_usage("the plan in '%s' names no file, so name the inputs", options->plan);
    if (file_pairs_make(&run->pairs, options, are_given ? options->files : run->plan.files.texts,
                        are_given ? options->file_count : run->plan.files.count))
        return -1;

    if (file_pairs_check_outputs(&run->pairs, options, run->shared->save))
        return -1;
    return options->plan ? saved_plan_match(&run->plan, &run->pairs) : 0;
}

static int rewrite_all(struct rewrite_run *run)
{
    plugins_lend_codecs();
    AUTO(master_close) struct master master = {0};
    if (list_files(run) || master_open(&master, run->options, &run->pairs))
        return -1;

    run->needs = memory_new(run->pairs.count, sizeof *run->needs);
    for (size_t i = 0; run->needs && i < run->pairs.count; i++)
        (void)add_object(run->parts);
    if (!run->needs || error_status())
        return -1;

    /* Every input is surveyed before the first is written. */
    for (size_t i = 0; run->pairs.count > 1 && i < run->pairs.count; i++)
        if (refuse_early(run, i))
            return -1;

    const size_t *order = run_order_find(&run->pairs, run->needs);
    for (size_t i = 0; order && i < run->pairs.count; i++) {
        if (rewrite_input(run, order[i], i == 0)) {
            run_order_withdraw(&run->pairs, run->needs, order, run->options->dry_run ? 0 : i);
            return -1;
        }
    }
    if (!order || run->options->dry_run)
        return order ? 0 : -1;
    return master_copy(&master, &run->pairs, run->options->force, &run->messages);
}

static int measure(void *state, const struct options *shared, json_t *report)
{
    ARENA_SCOPE;
    json_auto_t *parts = json_array();
    struct rewrite_run run = {.options = state, .shared = shared, .parts = parts};

    report_put_rewrite_options(report, run.options);
    int result = rewrite_all(&run);
    report_join_rewrites(report, parts);
    report_add_messages(report, &run.messages);

    for (size_t i = 0; run.needs && i < run.pairs.count; i++)
        free(run.needs[i].items);
    free(run.needs);
    messages_free(&run.messages);
    file_pairs_free(&run.pairs);
    saved_plan_free(&run.plan);
    return result;
}

int main(int argc, char **argv)
{
    static const struct tool tool = {
        .name = "h5rewrite",
        .arguments = "IN OUT\n--into DIR FILE...",
        .doc = "Copy HDF5 files with other chunks, filters, pages or format, and prove that they "
               "hold the same data.\v"
               "The input is never written. For example:\n"
               "  h5rewrite --auto large.h5 small.h5\n"
               "  h5rewrite --dataset /temp --chunk :,20,20 in.nc out.nc\n"
               "  h5rewrite --dataset '*' --filter shuffle+gzip:4 --into new *.h5",
        .options = rewrite_option_table,
        .fields = rewrite_columns,
        .parse = rewrite_options_parse,
        .measure = measure,
        .print = rewrite_print,
        .plot = rewrite_plot,
    };
    static struct rewrite_options options;

    options = rewrite_options_default();
    tool_main(&tool, &options, argc, argv);
}

/* h5prof: runs a command with preload/ loaded into it, and reports what it asked of HDF5. */
#include "app/tool.h"
#include "h5prof/output/output.h"

static const char help[] =
    "Show where an unmodified program's time in HDF5 goes, and which line to change.\v"
    "The report goes to stderr, and h5prof exits as the command did. From symptom to proof:\n"
    "  h5prof --save before.json -- python3 script.py\n"
    "  h5prof --compare before.json -- python3 mended.py";

static int report_run(struct h5prof_results *results, const struct h5prof_options *options,
                      json_t *report)
{
    step_begin("merging the profile");
    int result = results_gather(results, options);
    if (result == 0)
        results_to_json(results, options, report);
    return step_end(error_status() ? -1 : result);
}

static int measure(void *state, const struct options *shared, json_t *report)
{
    const struct h5prof_options *options = state;
    (void)shared;
    if (h5prof_check_outputs(options))
        return -1;

    struct h5prof_results results = {0};
    int result = command_run(options, &results.run, &results.messages);
    if (!results.run.reports)
        tool_omit_report();
    else if (result == 0)
        result = report_run(&results, options, report);

    int command_status = results.run.status;
    results_free(&results);
    return command_status ? command_status : result;
}

int main(int argc, char **argv)
{
    struct h5prof_options options = h5prof_default_options();
    const struct tool tool = {
        .name = "h5prof",
        .arguments = "-- COMMAND...",
        .doc = help,
        .options = h5prof_option_table,
        .fields = KEYS(KEY_name, KEY_calls, KEY_total_s, KEY_self_s, KEY_min_s, KEY_mean_s,
                       KEY_max_s, KEY_stddev_s, KEY_rsd, KEY_share, KEY_failures, KEY_rank_min_s,
                       KEY_rank_max_s, KEY_imbalance),
        .wraps_command = true,
        .parse = h5prof_parse_option,
        .measure = measure,
        .print = h5prof_print,
        .plot = h5prof_plot,
    };

    tool_main(&tool, &options, argc, argv);
}

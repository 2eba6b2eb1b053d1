#include "app/output.h"
#include "app/tool.h"
#include "profile.h"
#include "show.h"

#include <math.h>

enum { TRACE = FIRST_TOOL_KEY, TIMELINE, CACHE, SLOTS, W0 };

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "Recording:", 1},
    {"trace", TRACE, "FILE", 0, "Record layouts and selections, for chunk --trace", 0},
    {"timeline", TIMELINE, "FILE", 0, "Export each call in Chrome's trace format, for Perfetto", 0},
    {NULL, 0, NULL, 0, "A chunk cache to give every dataset of the command:", 2},
    {"cache", CACHE, "SIZE", 0, "Its size, such as 64MiB", 0},
    {"slots", SLOTS, "N", 0, "Its hash slots", 0},
    {"w0", W0, "NUMBER", 0, "Its preference, 0 to 1, for evicting chunks that are used up", 0},
    {0}};

static int parse(void *state, int key, const char *value, struct options *shared)
{
    struct request *request = state;
    switch (key) {
    case TRACE:
        request->trace = value;
        return 0;
    case TIMELINE:
        request->timeline = value;
        return 0;
    case CACHE:
        return parse_size("--cache", value, 0, (uint64_t *)&request->cache_bytes);
    case SLOTS:
        return parse_count("--slots", value, 0, MAX_SLOTS, (uint64_t *)&request->slots);
    case W0:
        return parse_real("--w0", value, 0, 1, &request->w0);
    case ARGP_KEY_ARG:
        return options_argument(shared, value);
    default:
        request->shared = shared;
        for (char **word = shared->command; word && *word; word++)
            output_protect(*word);
        return shared->command
                   ? 0
                   : fail_usage("no command is given; for example h5prof -- python3 script.py");
    }
}

static void describe(const struct request *request, const struct command_run *run, json_t *report)
{
    json_t *environment = report_environment(report), *summary = put_object(report, KEY_summary);
    for (char **word = request->shared->command; *word; word++)
        add_text(put_array(report_parameters(report), KEY_command), *word);
    /* A cache is what one changes between two runs that one compares, so it is no part of the
     * workload. */
    put_count(environment, KEY_cache_bytes, (uint64_t)request->cache_bytes);
    put_count(environment, KEY_slots, (uint64_t)request->slots);
    put_real(environment, KEY_w0, request->w0 < 0 ? NAN : request->w0);
    put_count(summary, KEY_exit_status,
              run->status < KILLED_BY ? (uint64_t)run->status : UINT64_MAX);
    put_count(summary, KEY_signal,
              run->status < KILLED_BY ? UINT64_MAX : (uint64_t)(run->status - KILLED_BY));
}

/* The files that the command used are known only now. */
static int protect_inputs(const struct request *request, const struct profile *profile)
{
    for (size_t i = 0; i < profile->dataset_count; i++)
        output_protect(profile->datasets[i].path);
    return output_check("--trace", request->trace) ||
                   output_check("--timeline", request->timeline) ||
                   output_check("--save", request->shared->save)
               ? -1
               : 0;
}

static int analyse(const struct request *request, const struct command_run *run,
                   struct profile *profile, json_t *report)
{
    const char *trace = request->trace ? request->trace : text_format("%s/trace", run->folder);
    describe(request, run, report);
    if (profile_read(profile, run, request->trace, report) || protect_inputs(request, profile))
        return -1;
    datasets_report(profile, report);
    EACH (row, request->cache_bytes > 0 && request->slots ? get_value(report, KEY_datasets) : NULL)
        if (has_value(row, KEY_cache_bytes) &&
            get_real(row, KEY_cache_bytes) != (double)request->cache_bytes)
            report_warn(
                report,
                text_format("--cache did not reach '%s', as can happen behind an external link",
                            get_text(row, KEY_name)));
    if (!profile->process_count && !json_array_size(get_value(report, KEY_warnings)))
        report_note(report,
                    "No HDF5 call was seen. The program may not have reached one, or may have HDF5 "
                    "linked statically (h5cc does that unless given -shlib), "
                    "load it through ctypes or RTLD_DEEPBIND, be setuid, or clear LD_PRELOAD.");
    return records_export(profile, trace, request->timeline, report) ||
                   findings_add(profile, trace, request->shared->seed, report)
               ? -1
               : 0;
}

static int measure(void *state, const struct options *shared, json_t *report)
{
    const struct request *request = state;
    struct command_run run = {0};
    struct profile profile = {0};
    const char *outputs[][2] = {
        {"--trace", request->trace}, {"--timeline", request->timeline}, {"--save", shared->save}};
    for (size_t i = 0; i < COUNT_OF(outputs); i++)
        if (output_check(outputs[i][0], outputs[i][1]))
            return -1;
    int result = command_run(request, &run, report);
    if (!result && run.reports) {
        step_begin("merging the profile");
        result = step_end(analyse(request, &run, &profile, report));
    }
    if (!run.reports)
        tool_omit_report();
    profile_free(&profile);
    return run.status ? run.status : result;
}

int main(int argc, char **argv)
{
    static struct request request = {.cache_bytes = -1, .slots = -1, .w0 = -1};
    const struct tool tool = {
        .name = "h5prof",
        .arguments = "-- COMMAND...",
        .doc = "Show what an unmodified program asks of HDF5, and why that is slow.\v"
               "The report goes to stderr, and h5prof exits as the command did. From symptom to "
               "cure:\n"
               "  h5prof --trace run.trace -- python3 script.py\n  chunk --trace run.trace "
               "--advise\n  "
               "h5prof --cache 64MiB -- python3 script.py",
        .options = options,
        .fields = KEYS(KEY_name, KEY_calls, KEY_total_s, KEY_self_s, KEY_min_s, KEY_mean_s,
                       KEY_max_s, KEY_stddev_s, KEY_rsd, KEY_share, KEY_failures, KEY_rank_min_s,
                       KEY_rank_max_s, KEY_imbalance),
        .wraps_command = true,
        .parse = parse,
        .measure = measure,
        .print = h5prof_print,
        .plot = h5prof_plot};
    tool_main(&tool, &request, argc, argv);
}

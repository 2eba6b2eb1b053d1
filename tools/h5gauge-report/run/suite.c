#include "h5gauge-report/run/internal.h"

#include "app/output.h"
#include "app/progress.h"
#include "app/scratch.h"
#include "base/list.h"
#include "base/paths.h"
#include "report/show/show.h"

#include <string.h>

#define MAX_TEST_OPTIONS 16
#define MOST_CLASSIC_ATTEMPTS 3

#define EXAMPLE_NAME "chunk-cliff"
#define EXAMPLE_SHAPE "256x512x512"

struct test {
    const char *name; /* of its saved result */
    const char *tool;
    const char *options[MAX_TEST_OPTIONS]; /* ends with NULL */
    bool is_rerun_if_noisy;                /* the device test reruns its own rows */
};

static int run_once(const struct suite *suite, const struct test *test, const char *saved_path)
{
    /* The plots are thrown away, but only with --plot does a tool measure all that they show. */
    const char *plots = scratch_folder(suite->dir);
    if (!plots)
        return -1;

    struct command command = command_of_tool(test->tool);
    COMMAND_ADD(&command, "-q", "--dir", suite->dir, "--plot", plots, "--save", saved_path);
    command_add_all(&command, test->options);

    int result = command_run(command.words, plots);
    return scratch_remove(plots) ? -1 : result;
}

static bool was_noisy(const char *saved_path)
{
    json_auto_t *report = saved_read(saved_path, NULL);

    return report_warns_of_noise(report);
}

static int run_test(const struct suite *suite, const struct test *test, const char *folder)
{
    ARENA_SCOPE;
    const char *saved_path = text_format("%s/%s.json", folder, test->name);
    if (output_check("--results", saved_path))
        return -1;

    for (unsigned attempts = 1;; attempts++) {
        if (run_once(suite, test, saved_path))
            return -1;
        if (!test->is_rerun_if_noisy || attempts == MOST_CLASSIC_ATTEMPTS || !was_noisy(saved_path))
            return error_status() ? -1 : 0;
    }
}

int suite_run(const struct suite *suite, const char *folder)
{
    const struct test tests[] = {
        {.name = "iopipe", .tool = "iopipe", .is_rerun_if_noisy = true},
        {.name = "iopipe-device",
         .tool = "iopipe",
         .options = {"--size", suite->size, "--cold", "--sync", "--request", "16k:4M:x4", "--depth",
                     "1,4,32"}},
        {.name = "iopipe-fresh",
         .tool = "iopipe",
         .options = {"--size", suite->size, "--fresh", "--op", "write", "--sync", "--request",
                     "16k:4M:x4", "--depth", "1,4,32"}},
        {.name = "chunk", .tool = "chunk"},
        {.name = EXAMPLE_NAME,
         .tool = "chunk",
         .options = {"--shape", EXAMPLE_SHAPE, "--type", "f32", "--chunk", "32x64x64", "--filter",
                     "gzip", "--window", "1,:,:", "--advise"}},
        {.name = "overhead", .tool = "overhead", .options = {"--index", "all"}},
        /* Last, since it is left out without a file. */
        {.name = "overhead-audit", .tool = "overhead", .options = {"--file", suite->file}},
    };
    size_t count = suite->file ? COUNT_OF(tests) : COUNT_OF(tests) - 1;

    for (size_t i = 0; i < count; i++) {
        step_begin("running %s", tests[i].name);
        progress_show((double)i / (double)count);
        if (step_end(run_test(suite, &tests[i], folder)))
            return -1;
    }
    return 0;
}

bool suite_is_example(const struct saved_result *result)
{
    const json_t *parameters = report_parameters(result->report);
    struct shape shape = get_shape(parameters, KEY_shape);

    return strcmp(path_name(result->path), EXAMPLE_NAME ".json") == 0 &&
           strcmp(label_shape(&shape, "x").text, EXAMPLE_SHAPE) == 0 &&
           !has_value(parameters, KEY_file);
}

int suite_plot(const char *tool, const char *saved_path, const char *folder)
{
    static const char *const known_tools[] = {"iopipe", "chunk", "overhead", "h5prof", NULL};
    ARENA_SCOPE;

    /* The name comes from a file, and is about to be run. */
    if (find_name(tool, known_tools) < 0)
        return fail("'%s' was saved by an unknown tool, %s", saved_path, tool);

    struct command write_script = command_of_tool(tool);
    COMMAND_ADD(&write_script, "-q", "--load", saved_path, "--plot", folder);
    if (command_run(write_script.words, folder))
        return -1;

    /* After ./ no folder's name can be taken for an option or a command. */
    const char *script =
        text_format("%s%s/%s", *folder == '/' ? "" : "./", folder, plot_script_name(tool));
    const char *const draw[] = {"gnuplot", "-e", "format='svg'", script, NULL};
    return command_run(draw, folder);
}

#include "suite.h"

#include "app/progress.h"
#include "app/scratch.h"
#include "base/list.h"
#include "base/system.h"
#include "command.h"
#include "report/plot.h"

#define MAX_TEST_OPTIONS 16
#define MAX_WORDS (2 * MAX_TEST_OPTIONS) /* those, and the options that all tests get */

struct test {
    const char *name; /* of its saved result */
    const char *tool;
    const char *options[MAX_TEST_OPTIONS]; /* ends with NULL */
};

/* The tools are installed beside this one. */
static const char *tool_path(const char *tool)
{
    const char *bin = system_own_folder();
    return bin ? text_format("%s/%s", bin, tool) : "";
}

static int run_test(const struct suite *suite, const struct test *test, const char *folder)
{
    ARENA_SCOPE;

    /* The plots are thrown away, but only with --plot does a tool measure all that they show. */
    const char *plots = scratch_folder(suite->dir);
    if (!plots)
        return -1;

    const char *saved_path = text_format("%s/%s.json", folder, test->name);
    const char *words[MAX_WORDS] = {
        tool_path(test->tool), "-q", "--dir", suite->dir, "--plot", plots, "--save", saved_path,
    };
    size_t count = 0;
    while (words[count])
        count++;
    for (const char *const *option = test->options; *option; option++)
        words[count++] = *option;

    int result = command_run(words, plots);
    return scratch_remove(plots) ? -1 : result;
}

int suite_run(const struct suite *suite, const char *folder)
{
    const struct test tests[] = {
        {.name = "iopipe", .tool = "iopipe"},
        {.name = "iopipe-device",
         .tool = "iopipe",
         .options = {"--size", suite->size, "--cold", "--sync", "--request", "16k:4M:x4", "--depth",
                     "1,4,32", "--runs", "3"}},
        {.name = "iopipe-fresh",
         .tool = "iopipe",
         .options = {"--size", suite->size, "--fresh", "--op", "write", "--sync", "--request",
                     "16k:4M:x4", "--depth", "1,4,32", "--runs", "3"}},
        {.name = "chunk", .tool = "chunk"},
        {.name = "chunk-cliff",
         .tool = "chunk",
         .options = {"--shape", "256x512x512", "--type", "f32", "--chunk", "32x64x64", "--filter",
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

int suite_plot(const char *tool, const char *saved_path, const char *folder)
{
    static const char *const known_tools[] = {"iopipe", "chunk", "overhead", "h5prof", NULL};
    ARENA_SCOPE;

    /* The name comes from a file, and is about to be run. */
    if (find_name(tool, known_tools) < 0)
        return fail("'%s' was saved by an unknown tool, %s", saved_path, tool);

    const char *const write_script[] = {tool_path(tool), "-q",   "--load", saved_path,
                                        "--plot",        folder, NULL};
    if (command_run(write_script, folder))
        return -1;

    /* After ./ no folder's name can be taken for an option or a command. */
    const char *script =
        text_format("%s%s/%s", *folder == '/' ? "" : "./", folder, plot_script_name(tool));
    const char *const draw[] = {"gnuplot", "-e", "format='svg'", script, NULL};
    return command_run(draw, folder);
}

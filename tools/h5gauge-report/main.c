/* h5gauge-report: one self-contained HTML page, from a run of the suite or from saved results. */
#include "app/output.h"
#include "app/program.h"
#include "app/progress.h"
#include "app/scratch.h"
#include "app/values.h"
#include "page.h"
#include "suite.h"

#include <argp.h>

#define NAME "h5gauge-report"
#define MIN_DEVICE_TEST_BYTES (4 * MIB) /* its largest request */

enum {
    OPTION_OUTPUT = 'o',
    OPTION_QUIET = 'q',
    OPTION_VERBOSE = 'v',
    OPTION_DIR = 0x100, /* from here on there is no short form */
    OPTION_SIZE,
    OPTION_FILE,
    OPTION_RESULTS,
};

static const struct argp_option option_table[] = {
    {"output", OPTION_OUTPUT, "FILE", 0, "The page to write (default report.html)", 0},
    {"dir", OPTION_DIR, "DIR", 0, "The storage to measure, where scratch files go (default .)", 0},
    {"size", OPTION_SIZE, "SIZE", 0,
     "The size of the device test's files, at least 4MiB (default 256MiB)", 0},
    {"file", OPTION_FILE, "FILE", 0, "Also audit this HDF5 file", 0},
    {"results", OPTION_RESULTS, "DIR", 0, "Keep the results in DIR, for a later page", 0},
    {"verbose", OPTION_VERBOSE, NULL, 0, "Name and time each step on stderr", 0},
    {"quiet", OPTION_QUIET, NULL, 0, "No progress", 0},
    {0},
};

struct page_options {
    struct suite suite;
    const char *output;
    const char *work_dir;    /* for the plots, on their way into the page */
    const char *results_dir; /* or NULL, to keep none */
    enum verbosity verbosity;
    const char *saved_paths[MAX_SETS];
    size_t saved_count; /* 0 to run the suite */
};

static int add_saved_path(struct page_options *options, const char *path)
{
    if (options->saved_count == MAX_SETS)
        return fail_usage(
            "'%s' is a third set of results; put those that belong together in one directory",
            path);

    options->saved_paths[options->saved_count++] = path;
    return 0;
}

static int check_options(const struct page_options *options)
{
    if (options->saved_count > 0 && (options->results_dir || options->suite.file))
        return fail_usage("--results and --file go with a run, not with saved results");
    return 0;
}

/* iopipe gets the text as it was typed. */
static int check_size(const char *text)
{
    uint64_t bytes;
    return parse_size("--size", text, MIN_DEVICE_TEST_BYTES, &bytes);
}

static error_t parse_option(int key, char *value, struct argp_state *argp)
{
    struct page_options *options = argp->input;

    switch (key) {
    case ARGP_KEY_INIT:
        argp->err_stream = NULL; /* getopt's one line is enough */
        return 0;
    case OPTION_OUTPUT:
        options->output = value;
        return 0;
    case OPTION_DIR:
        options->suite.dir = value;
        options->work_dir = value;
        return 0;
    case OPTION_SIZE:
        options->suite.size = value;
        return check_size(value) ? EINVAL : 0;
    case OPTION_FILE:
        options->suite.file = value;
        output_protect(value);
        return error_status() ? EINVAL : 0;
    case OPTION_RESULTS:
        options->results_dir = value;
        return 0;
    case OPTION_VERBOSE:
        options->verbosity = VERBOSE;
        return 0;
    case OPTION_QUIET:
        options->verbosity = QUIET;
        return 0;
    case ARGP_KEY_ARG:
        return add_saved_path(options, value) ? EINVAL : 0;
    case ARGP_KEY_END:
        return check_options(options) ? EINVAL : 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static int measure_set(const struct page_options *options, struct result_set *set)
{
    const char *folder = options->results_dir;
    if (!folder)
        folder = scratch_folder(options->suite.dir);
    if (!folder || output_folder(folder))
        return -1;

    if (suite_run(&options->suite, folder))
        return -1;

    set->title = text_format("Measured in '%s'", options->suite.dir);
    return result_set_load(set, folder);
}

static int load_sets(const struct page_options *options, struct result_set *sets)
{
    for (size_t i = 0; i < options->saved_count; i++) {
        sets[i].title = options->saved_paths[i];
        if (result_set_load(&sets[i], options->saved_paths[i]))
            return -1;
    }
    return 0;
}

static int write_page_file(const struct page_options *options, const struct result_set *sets,
                           size_t set_count)
{
    struct output output;

    step_begin("writing %s", options->output);
    if (output_open(&output, options->output) == 0)
        (void)page_write(sets, set_count, options->work_dir, output.file);
    return step_end(output_close(&output)); /* which fails if anything has */
}

static int run(const struct page_options *options)
{
    progress_start(NAME, options->verbosity);
    if (scratch_start())
        return -1;
    if (output_check("--output", options->output))
        return -1;

    struct result_set sets[MAX_SETS] = {0};
    bool measures = options->saved_count == 0;
    int result = measures ? measure_set(options, &sets[0]) : load_sets(options, sets);
    if (result == 0)
        result = write_page_file(options, sets, measures ? 1 : options->saved_count);

    for (size_t i = 0; i < MAX_SETS; i++)
        result_set_free(&sets[i]);
    return result;
}

int main(int argc, char **argv)
{
    const struct argp argp = {
        .options = option_table,
        .parser = parse_option,
        .args_doc = "[RESULTS [OTHER-RESULTS]]",
        .doc = "Write one self-contained HTML page of h5gauge's results.\v"
               "With no RESULTS it runs the suite, which takes under a minute on a fast disk. "
               "RESULTS is a file that a tool's --save wrote, or a directory of them. "
               "Two are laid side by side.",
    };
    struct page_options options = {
        .suite = {.dir = ".", .size = "256MiB"},
        .work_dir = scratch_temporary_dir(),
        .output = "report.html",
    };

    program_start();
    argp_program_version = NAME " (h5gauge) " H5GAUGE_VERSION;
    argv[0] = program_invocation_short_name; /* getopt's messages start with it */
    if (argp_parse(&argp, argc, argv, 0, NULL, &options))
        program_end(NAME, error_status() ? -1 : STATUS_USAGE);

    program_end(NAME, run(&options));
}

#include "options.h"

#include "app/output.h"
#include "app/scratch.h"
#include "app/values.h"

#define MIN_DEVICE_TEST_BYTES (4 * MIB) /* its largest request */

enum {
    OPTION_OUTPUT = 'o',
    OPTION_QUIET = 'q',
    OPTION_VERBOSE = 'v',
    OPTION_DIR = 0x100, /* from here on there is no short form */
    OPTION_SIZE,
    OPTION_FILE,
    OPTION_RESULTS,
    OPTION_COMPARE,
};

static const char help[] =
    "Write one self-contained HTML page about a program, this machine or saved results.\v"
    "With a COMMAND, it profiles that, audits the files that it used and measures their storage, "
    "and exits as the command did. From symptom to proof:\n"
    "  h5gauge-report --results before -- python3 script.py\n"
    "  h5gauge-report --compare before -- python3 mended.py\n\n"
    "RESULTS is a directory that --results kept, or a file that a tool's --save wrote. Two are "
    "compared. With neither COMMAND nor RESULTS, it runs the suite of tests on the storage under "
    "--dir, which takes a few minutes.";

static const struct argp_option option_table[] = {
    {NULL, 0, NULL, 0, "The page and its results:", 1},
    {"output", OPTION_OUTPUT, "FILE", 0, "The page to write (default report.html)", 0},
    {"results", OPTION_RESULTS, "DIR", 0, "Keep the results in DIR, for a later page", 0},
    {"compare", OPTION_COMPARE, "RESULTS", 0, "Show these as before, and this run as after", 0},
    {"dir", OPTION_DIR, "DIR", 0,
     "Where scratch files go, and so the storage that the suite measures (default .)", 0},
    {"size", OPTION_SIZE, "SIZE", 0,
     "The size of the files that measure storage, at least 4MiB (default 256MiB; with a COMMAND, "
     "64MiB)",
     0},
    {"file", OPTION_FILE, "FILE", 0, "Also audit this HDF5 file", 0},
    {"verbose", OPTION_VERBOSE, NULL, 0, "Name and time each step on stderr", 0},
    {"quiet", OPTION_QUIET, NULL, 0, "No progress", 0},

    {NULL, 0, NULL, 0, "Predict the COMMAND's times for files on other storage:", 2},
    STORAGE_OPTION_ROWS,
    {0},
};

bool page_options_measure(const struct page_options *options)
{
    return options->program.command || options->saved_count == (options->compares ? 1 : 0);
}

static int add_saved_path(struct page_options *options, const char *path)
{
    if (options->saved_count == MAX_SETS)
        return fail_usage("'%s' is a third set of results; put those that belong together in one "
                          "directory, or -- before a command",
                          path);

    options->saved_paths[options->saved_count++] = path;
    return 0;
}

static int add_earlier_path(struct page_options *options, const char *path)
{
    if (options->compares)
        return fail_usage("--compare is given twice; a page compares two sets of results");
    if (add_saved_path(options, path))
        return -1;

    options->saved_paths[options->saved_count - 1] = options->saved_paths[0];
    options->saved_paths[0] = path;
    options->compares = true;
    return 0;
}

static int take_argument(struct page_options *options, char *word, struct argp_state *argp)
{
    bool follows_dashes = argp->quoted > 0 && argp->next > argp->quoted;

    if (!follows_dashes)
        return add_saved_path(options, word);

    options->program.command = options_take_command(argp);
    return 0;
}

/* iopipe gets the text as it was typed. */
static int take_size(struct page_options *options, const char *text)
{
    uint64_t bytes;

    options->suite.size = options->program.size = text;
    return parse_size("--size", text, MIN_DEVICE_TEST_BYTES, &bytes);
}

/* The other tools get these as they were typed, too. */
static int take_storage_option(struct page_options *options, int key, const char *text)
{
    const struct argp_option *row = option_table;
    while (row->key != key)
        row++;

    options->program.storage_words[key - OPTION_LATENCY] = text_format("--%s=%s", row->name, text);
    return storage_option_parse(&options->storage, key, text);
}

static int finish(struct page_options *options)
{
    if (!page_options_measure(options) && (options->results_dir || options->suite.file))
        return fail_usage("--results and --file go with a run, not with saved results");
    if (options->program.command && options->saved_count == MAX_SETS)
        return fail_usage("a command can be compared with one set of results, not with two");

    if (storage_options_finish(&options->storage))
        return -1;
    if (storage_is_given(&options->storage.profile) && !options->program.command)
        return fail_usage("--latency, --bandwidth and --storage go with a command, after --");
    return 0;
}

static int take_option(struct page_options *options, int key, char *value, struct argp_state *argp)
{
    if (options_note_name(&options->names, option_table, key, value))
        return -1;

    switch (key) {
    case OPTION_OUTPUT:
        options->output_given = true;
        return options_path("--output", value, &options->output);
    case OPTION_DIR:
        options->suite.dir = options->program.dir = options->work_dir = value;
        return 0;
    case OPTION_SIZE:
        return take_size(options, value);
    case OPTION_FILE:
        options->suite.file = options->program.file = value;
        output_protect(value);
        return 0;
    case OPTION_RESULTS:
        return options_path("--results", value, &options->results_dir);
    case OPTION_COMPARE:
        return add_earlier_path(options, value);
    case OPTION_VERBOSE:
        options->verbosity = VERBOSE;
        return 0;
    case OPTION_QUIET:
        options->verbosity = QUIET;
        return 0;
    case ARGP_KEY_ARG:
        return take_argument(options, value, argp);
    case ARGP_KEY_END:
        return finish(options);
    default:
        return is_storage_option(key) ? take_storage_option(options, key, value) : ARGP_ERR_UNKNOWN;
    }
}

static error_t parse_option(int key, char *value, struct argp_state *argp)
{
    if (key == ARGP_KEY_INIT)
        argp->err_stream = NULL; /* getopt's one line is enough */

    int result = take_option(argp->input, key, value, argp);
    return error_status() ? EINVAL : result;
}

int page_options_parse(int argc, char **argv, struct page_options *options)
{
    const struct argp argp = {
        .options = option_table,
        .parser = parse_option,
        .args_doc = "-- COMMAND...\n[RESULTS [OTHER-RESULTS]]",
        .doc = help,
    };
    *options = (struct page_options){
        .suite = {.dir = ".", .size = "256MiB"},
        .program = {.size = "64MiB"},
        .work_dir = scratch_temporary_dir(),
        .output = "report.html",
    };

    return options_run_parser(&argp, argc, argv, ARGP_IN_ORDER, options);
}

/* h5gauge-report: one self-contained HTML page, from a command, the suite or saved results. */
#include "app/output.h"
#include "app/program.h"
#include "app/progress.h"
#include "app/scratch.h"
#include "app/values.h"
#include "base/system.h"
#include "h5gauge-report/page/page.h"
#include "h5gauge-report/run/run.h"

#include <string.h>
#include <sys/stat.h>

#define NAME "h5gauge-report"

struct page_options {
    struct suite suite;
    struct program_run program; /* its command is all that follows --, or NULL */
    const char *output;
    bool output_given;
    const char *work_dir;    /* for the plots, on their way into the page */
    const char *results_dir; /* or NULL, to keep none */
    enum verbosity verbosity;

    const char *saved_paths[MAX_SETS];
    size_t saved_count;
    bool compares; /* --compare gave the first of those, which a new run may then follow */

    struct storage_options storage;
    struct given_names names;
};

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

/* Whether the last set of the page comes from a run. */
static bool page_options_measure(const struct page_options *options)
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

/* Returns -1 on bad usage, with no message recorded if getopt has printed one. */
static int page_options_parse(int argc, char **argv, struct page_options *options)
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

static int load_saved_sets(const struct page_options *options, struct result_set *sets)
{
    for (size_t i = 0; i < options->saved_count; i++) {
        sets[i].title = options->saved_paths[i];
        if (result_set_load(&sets[i], options->saved_paths[i]))
            return -1;
    }

    struct program_results earlier;
    if (options->program.command && options->saved_count > 0 &&
        !program_results_find(&sets[0], &earlier))
        return fail_usage("'%s' is not the profile of one program, so a command cannot be compared "
                          "with it",
                          sets[0].title);
    return 0;
}

/* `status` becomes that of the command, if there is one. */
static int measure_set(const struct page_options *options, struct result_set *set, int *status)
{
    bool has_command = options->program.command != NULL;
    const char *folder = options->results_dir;
    if (!folder)
        folder = scratch_folder(has_command ? options->work_dir : options->suite.dir);
    if (!folder)
        return -1;

    set->is_temporary = !options->results_dir;
    if (has_command) {
        set->title = options->results_dir ? options->results_dir : "this run";
        return program_run(&options->program, folder, set, status);
    }

    if (suite_run(&options->suite, folder))
        return -1;
    set->title = text_format("Measured in '%s'", options->suite.dir);
    return result_set_load(set, folder);
}

static void write_page(const struct page_options *options, const struct result_set *sets,
                       size_t set_count, FILE *out)
{
    struct program_results programs[MAX_SETS];
    size_t found = 0;
    while (found < set_count && program_results_find(&sets[found], &programs[found]))
        found++;

    if (found == set_count)
        program_page_write(programs, set_count, out);
    else
        (void)results_page_write(sets, set_count, options->work_dir, out);
}

/* Other tools call their pages report.html too, so the default replaces only one of ours. Which
 * files a command reads cannot all be known, so beside one only HTML may be written over. */
static int check_what_is_replaced(const struct page_options *options)
{
    const char *path = options->output;
    struct stat status;
    if (stat(path, &status) || !S_ISREG(status.st_mode) || status.st_size == 0)
        return 0;

    if (!options->output_given && !frame_is_in_file(path))
        return fail_usage("'%s' is not a page of h5gauge's; name another with --output", path);

    const char *first_line = options->program.command ? system_field(path, "") : NULL;
    if (!options->program.command || (first_line && strcasestr(first_line, "<!DOCTYPE html")))
        return 0;
    return fail_usage(
        "--output: '%s' is not a page, and may be an input of the command; name another file",
        path);
}

static int write_page_file(const struct page_options *options, const struct result_set *sets,
                           size_t set_count)
{
    struct output output = {0};
    if (check_what_is_replaced(options)) /* which the command may have written meanwhile */
        return -1;

    step_begin("writing %s", options->output);
    if (output_restore_folder(options->output) == 0 && output_open(&output, options->output) == 0)
        write_page(options, sets, set_count, output.file);
    if (step_end(output_close(&output))) /* which fails if anything has */
        return -1;

    if (options->program.command && options->verbosity != QUIET)
        fprintf(stderr, "\n" NAME ": wrote %s\n", text_safe(options->output));
    return 0;
}

static int check_output(const struct page_options *options)
{
    for (char **word = options->program.command; word && *word; word++)
        output_protect(*word);

    if (options->results_dir && output_folder(options->results_dir))
        return -1;
    if (!output_is_protected(options->output) && check_what_is_replaced(options))
        return -1;
    return output_check("--output", options->output);
}

/* Returns the exit status, or -1. */
static int make_page(const struct page_options *options, struct result_set *sets)
{
    if (load_saved_sets(options, sets) || check_output(options))
        return -1;

    size_t count = options->saved_count;
    int status = STATUS_DONE;
    int result = 0;
    if (page_options_measure(options))
        result = measure_set(options, &sets[count++], &status);

    /* With no results, h5prof has said why. */
    if (result == 0 && sets[count - 1].names.count > 0)
        result = write_page_file(options, sets, count);
    return status ? status : result;
}

int main(int argc, char **argv)
{
    struct page_options options;

    program_start();
    if (page_options_parse(argc, argv, &options))
        program_end(NAME, error_status() ? -1 : STATUS_USAGE);

    progress_start(NAME, options.verbosity);
    struct result_set sets[MAX_SETS] = {0};
    int status = scratch_start() ? -1 : make_page(&options, sets);

    for (size_t i = 0; i < MAX_SETS; i++)
        result_set_free(&sets[i]);
    program_end(NAME, status);
}

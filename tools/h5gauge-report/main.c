/* h5gauge-report: one self-contained HTML page, from a command, the suite or saved results. */
#include "app/output.h"
#include "app/program.h"
#include "app/scratch.h"
#include "base/system.h"
#include "h5gauge-report/page/page.h"
#include "options.h"

#include <string.h>
#include <sys/stat.h>

#define NAME "h5gauge-report"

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

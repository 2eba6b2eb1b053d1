#include "app/tool.h"
#include "app/output.h"
#include "app/plot_files.h"

#include "app/scratch.h"
#include "base/text.h"
#include "dataset/h5.h"
#include "report/compare.h"
#include "report/saved.h"
#include "report/table.h"
#include "team/team.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool report_omitted;

void tool_omit_report(void)
{
    report_omitted = true;
}

static int check_outputs(const struct options *options)
{
    output_protect(options->compare);
    output_protect(options->load);
    return output_check("--save", options->save) || (options->plot && output_folder(options->plot))
               ? -1
               : 0;
}

static int save_report(const json_t *report, const char *path)
{
    struct output output;
    if (!output_open(&output, path) && saved_print(report, NULL, output.file))
        (void)fail_errno("cannot write '%s'", path);
    return output_close(&output);
}

static int print(const struct tool *tool, const struct options *options, const json_t *report,
                 FILE *out)
{
    if (options->format == FORMAT_JSON)
        return saved_print(report, options->fields, out);
    if (options->format == FORMAT_CSV) {
        csv_print(report_rows(report), options->fields ? options->fields : tool->fields, out);
        return 0;
    }
    tool->print(report, options->fields, out);
    comparison_print(report, out);
    return 0;
}

/* Prints through memory, so that a failure on the way leaves no half table to be mistaken for a
 * result. */
static int print_whole(const struct tool *tool, const struct options *options, const json_t *report)
{
    char *text = NULL;
    size_t length = 0;
    int out = tool->wraps_command && !options->load ? STDERR_FILENO : STDOUT_FILENO;
    FILE *memory = open_memstream(&text, &length);
    if (!memory || (print(tool, options, report, memory) | ferror(memory) | fclose(memory)) ||
        !text)
        error_out_of_memory();
    progress_erase();
    (void)fflush(stderr);
    for (size_t done = 0; !error_status() && done < length;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(out, text + done, length - done));
        if (written <= 0)
            (void)fail_errno("cannot write the results");
        done += (size_t)written;
    }
    free(text);
    return error_status() ? -1 : 0;
}

static int publish(const struct tool *tool, const struct options *options, json_t *report,
                   const json_t *baseline)
{
    int regressions = 0;
    if (options->save || options->format == FORMAT_JSON)
        report_complete(report, tool->fields);
    if (options->sort_key)
        rows_sort(report_rows(report), options->sort_key, options->sort_direction);
    if (error_status() || (options->save && save_report(report, options->save)))
        return -1;
    if (baseline && (regressions = comparison_add(report, baseline, options->threshold_percent,
                                                  options->threshold_given)) < 0)
        return -1;
    if ((options->plot && plot_files_write(tool, report, options->plot)) ||
        print_whole(tool, options, report))
        return -1;
    EACH (warning, get_value(report, KEY_warnings))
        progress_warn(as_text(warning));
    if (regressions && options->format == FORMAT_CSV)
        comparison_print(report, stderr);
    return regressions ? STATUS_FLAGGED : STATUS_DONE;
}

static void log_hdf5(const char *line)
{
    progress_detail("%s", line);
}

static int run(const struct tool *tool, void *state, const struct options *options)
{
    bool leads = team_rank() == 0;
    /* Kept to the end: freeing a large report takes longer than making it. */
    static json_t *volatile baseline, *volatile report;
    progress_start(tool->name, leads ? options->verbosity : QUIET);
    if (scratch_start() || h5_start(progress_verbose() ? log_hdf5 : NULL) ||
        (leads && check_outputs(options)))
        return -1;
    if (leads && options->compare && !(baseline = saved_read(options->compare, tool->name)))
        return -1;
    report = options->load ? saved_read(options->load, tool->name)
                           : report_new(tool->name, options->dir);
    if (!report || team_agree(0))
        return -1;
    if (team_size() > 1 && !options->load)
        put_count(report_parameters(report), KEY_ranks, team_size());
    int status = options->load ? STATUS_DONE : tool->measure(state, options, report);
    if (status < 0 || error_status() || !leads || report_omitted)
        return status;
    int flagged = publish(tool, options, report, baseline);
    return status ? status : flagged;
}

_Noreturn void tool_main(const struct tool *tool, void *state, int argc, char **argv)
{
    struct options options;
    program_start();
    /* MPI is slow to start, and help is also asked for where it cannot, as when man pages are made.
     */
    bool asks_help = argc == 2 && (!strcmp(argv[1], "--help") || !strcmp(argv[1], "--version"));
    if (!tool->wraps_command && !asks_help && team_start())
        program_end(tool->name, -1);
    if (options_parse(tool, state, argc, argv, &options) || error_status())
        program_end(tool->name, error_status() ? -1 : STATUS_USAGE);
    program_end(tool->name, run(tool, state, &options));
}

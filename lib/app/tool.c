#include "app/tool.h"

#include "app/output.h"
#include "app/publish.h"
#include "app/scratch.h"
#include "hdf5/h5.h"
#include "report/document/document.h"
#include "team/team.h"

#include <string.h>

/* Kept to the end, since freeing a large report takes longer than making it. They are volatile so
 * that a leak checker still finds them here. */
static json_t *volatile baseline;
static json_t *volatile report;

static bool report_omitted;

void tool_omit_report(void)
{
    report_omitted = true;
}

static void log_hdf5(const char *line)
{
    progress_detail("%s", line);
}

/* Finds out before a long run what would stop its results from being published. */
static int prepare_to_publish(const struct tool *tool, const struct options *options)
{
    output_protect(options->compare);
    output_protect(options->load);

    if (output_check("--save", options->save))
        return -1;
    if (options->plot && output_folder(options->plot))
        return -1;
    if (!options->compare)
        return 0;

    baseline = saved_read(options->compare, tool->name);
    return baseline ? 0 : -1;
}

static int load_report(const struct tool *tool, const struct options *options)
{
    report = saved_read(options->load, tool->name);
    if (!report || team_agree(0))
        return -1;

    return STATUS_DONE;
}

static int measure_report(const struct tool *tool, void *state, const struct options *options)
{
    report = report_new(tool->name, options->dir);
    if (!report || team_agree(0))
        return -1;

    if (team_size() > 1)
        put_count(report_parameters(report), KEY_ranks, team_size());
    return tool->measure(state, options, report);
}

/* Returns the exit status, or -1. */
static int run(const struct tool *tool, void *state, const struct options *options)
{
    bool publishes = team_rank() == 0;

    progress_start(tool->name, publishes ? options->verbosity : QUIET);
    if (scratch_start())
        return -1;
    if (h5_start(progress_verbose() ? log_hdf5 : NULL))
        return -1;
    if (publishes && prepare_to_publish(tool, options))
        return -1;

    int status = options->load ? load_report(tool, options) : measure_report(tool, state, options);
    if (status < 0 || error_status())
        return status;
    if (!publishes || report_omitted)
        return status;

    int publish_status = publish_report(tool, options, report, baseline);
    return status != STATUS_DONE ? status : publish_status;
}

/* MPI is slow to start, and help is also asked for where it cannot, as when man pages are made. */
static bool needs_team(const struct tool *tool, int argc, char **argv)
{
    if (tool->wraps_command)
        return false;
    if (argc != 2)
        return true;

    return strcmp(argv[1], "--help") != 0 && strcmp(argv[1], "--version") != 0;
}

_Noreturn void tool_main(const struct tool *tool, void *state, int argc, char **argv)
{
    program_start();
    if (needs_team(tool, argc, argv) && team_start())
        program_end(tool->name, -1);

    struct options options;
    if (options_parse(tool, state, argc, argv, &options) || error_status())
        program_end(tool->name, error_status() ? -1 : STATUS_USAGE);

    program_end(tool->name, run(tool, state, &options));
}

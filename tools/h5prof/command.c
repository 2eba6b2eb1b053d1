#include "command.h"

#include "app/child.h"
#include "app/scratch.h"
#include "environment.h"
#include "launcher.h"
#include "mpi_job.h"

int command_run(const struct h5prof_options *options, struct command_run *run,
                struct messages *messages)
{
    bool in_job = launcher_size() > 1;

    /* Ranks on other machines need a folder that they share, which $TMPDIR seldom is. */
    bool has_ranks = in_job || launcher_is_named(options->shared->command[0]);
    const char *dir = has_ranks ? options->shared->dir : options->shared->work_dir;
    run->reports = !in_job || launcher_rank() == 0;
    run->folder = in_job ? mpi_job_folder(dir) : scratch_folder(dir);
    if (!run->folder)
        return -1;

    sigset_t signals = child_signals();
    int result = environment_prepare(options, run->folder);
    struct child child = {.command = options->shared->command};
    if (result == 0)
        result = child_run(&child);
    run->status = child.status;
    run->elapsed_s = child.elapsed_s;

    /* The ranks meet even after a failure. */
    if (!run->reports)
        return mpi_job_mark_done(run->folder) ? -1 : result;

    bool command_failed = run->status != 0;
    if (in_job)
        mpi_job_await_ranks(run->folder, command_failed, &signals, messages);
    return child_release_signals(in_job && command_failed) ? -1 : result;
}

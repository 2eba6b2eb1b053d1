#include "h5prof/run/internal.h"

#include "access/record.h"
#include "app/child.h"
#include "app/preloading.h"
#include "app/scratch.h"
#include "h5prof/launcher.h"
#include "h5prof/variables.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static const char *count_text(uint64_t count)
{
    return count == UNKNOWN ? NULL : text_format("%zu", count);
}

static int instruct_profiler(const struct h5prof_options *options, const char *folder)
{
    bool verbose = options->shared->verbosity == VERBOSE;
    uint64_t w0_millionths = isnan(options->w0) ? UNKNOWN : (uint64_t)round(options->w0 * MILLION);
    const struct storage_profile *storage = &options->storage.profile;

    const struct {
        const char *name;
        const char *value;
    } variables[] = {
        {ENV_FOLDER, folder},
        {ENV_TRACE, options->trace ? "1" : NULL},
        {ENV_TIMELINE, options->timeline ? "1" : NULL},
        {ENV_VERBOSE, verbose ? count_text((uint64_t)getpid()) : NULL},
        {ENV_CACHE, count_text(options->cache_bytes)},
        {ENV_SLOTS, count_text(options->slots)},
        {ENV_W0, count_text(w0_millionths)},
        {ENV_LATENCY, count_text((uint64_t)round(storage->latency_s * NS_PER_S))},
        {ENV_BANDWIDTH, count_text((uint64_t)storage->bytes_per_s)},
    };

    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (preloading_set(variables[i].name, variables[i].value))
            return -1;
    return 0;
}

/* Changes our own environment, for the command to inherit. `folder` is for the ledgers. */
static int environment_prepare(const struct h5prof_options *options, const char *folder)
{
    ARENA_SCOPE;

    /* The command may change its directory. */
    char absolute[PATH_MAX];
    if (!realpath(folder, absolute))
        return fail_errno("cannot use '%s'", folder);

    if (preloading_add("libh5prof.so", PRELOAD_FIRST) || instruct_profiler(options, absolute))
        return -1;

    /* A text that could not be made would have gone in empty. */
    return error_status() ? -1 : 0;
}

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

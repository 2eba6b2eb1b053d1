#include "command.h"

#include "access/record.h"
#include "app/scratch.h"
#include "app/tool.h"
#include "base/system.h"
#include "ledger.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define LIBRARY "libh5prof.so"
#define RANK_WAIT_S 60

static int set_variable(const char *name, const char *value)
{
    return (value ? setenv(name, value, 1) : unsetenv(name)) ? fail_errno("cannot set %s", name)
                                                             : 0;
}

static int set_number(const char *name, int64_t number)
{
    return set_variable(name, number < 0 ? NULL : label_format("%ld", (long)number).text);
}

static int prepend(const char *name, const char *item)
{
    const char *before = getenv(name);
    return set_variable(name, before && *before ? text_join(item, ":", before) : item);
}

/* The build tree and an installation both have it at ../lib/h5gauge from the executable. */
static int preload(void)
{
    const char *bin = system_own_folder();
    const char *folder = bin ? text_format("%s/../lib/h5gauge", bin) : NULL,
               *path = folder ? text_format("%s/" LIBRARY, folder) : NULL;
    if (!path)
        return -1;
    if (access(path, R_OK))
        return fail_errno("cannot find '%s'", path);
    if (strchr(path, ':'))
        return fail(
            "the loader cannot preload from '%s', which has a colon; install h5gauge elsewhere",
            folder);
    /* LD_PRELOAD is split at spaces too, but the search path is not. */
    return strchr(path, ' ') ? prepend("LD_LIBRARY_PATH", folder) || prepend("LD_PRELOAD", LIBRARY)
                             : prepend("LD_PRELOAD", path);
}

static int instruct(const struct request *request, const char *folder)
{
    char absolute[PATH_MAX];
    if (!realpath(folder, absolute))
        return fail_errno("cannot use '%s'", folder);
    return preload() || set_variable(ENV_FOLDER, absolute) ||
                   set_number(ENV_TRACE, request->trace ? 1 : -1) ||
                   set_number(ENV_TIMELINE, request->timeline ? 1 : -1) ||
                   set_number(ENV_VERBOSE, request->shared->verbosity == VERBOSE ? getpid() : -1) ||
                   set_number(ENV_CACHE, request->cache_bytes) ||
                   set_number(ENV_SLOTS, request->slots) ||
                   set_number(ENV_W0, (int64_t)round(request->w0 * MILLION)) || error_status()
               ? -1
               : 0;
}

/* Under mpirun each rank has its own h5prof. They share no connection, since the command needs
 * MPI's, so they meet in a folder that is named after the job. */
static const char *job_folder(const struct request *request, bool leads)
{
    static const char *const names[] = {"PMIX_NAMESPACE",
                                        "OMPI_MCA_ess_base_jobid",
                                        "OMPI_MCA_orte_precondition_transports",
                                        "PMI_JOBID",
                                        "SLURM_JOB_ID",
                                        "SLURM_STEP_ID"};
    struct stat status;
    uint64_t key = getuid();
    for (size_t i = 0; i < COUNT_OF(names); i++)
        for (const char *at = getenv(names[i]); at && *at; at++)
            key = mix64(key) + (unsigned char)*at;
    const char *folder = text_format("%s/.h5gauge-job-%016zx", request->shared->dir, mix64(key));
    if ((mkdir(folder, 0700) && errno != EEXIST) || lstat(folder, &status))
        (void)fail_errno("cannot create a scratch folder in '%s'", request->shared->dir);
    else if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid())
        (void)fail("'%s' is not ours", folder);
    return error_status() ? NULL : leads ? scratch_adopt(folder) : folder;
}

static int mark_done(const char *folder, int64_t rank)
{
    int fd =
        open(text_format("%s/done-%ld", folder, (long)rank), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    /* Without the folder, rank 0 has given up on the job. */
    return (fd < 0 && errno != ENOENT) || (fd >= 0 && close(fd))
               ? fail_errno("cannot write to '%s'", folder)
               : 0;
}

/* After a failure the launcher is about to end the job, so there is little time. */
static void await_ranks(const struct command_run *run, const sigset_t *signals, json_t *report)
{
    uint64_t tic = gauge_tic(),
             patience_ns = run->status ? 300000000 : RANK_WAIT_S * (uint64_t)1000000000;
    for (int64_t rank = 1; rank < launcher_size();) {
        if (!access(text_format("%s/done-%ld", run->folder, (long)rank), F_OK)) {
            rank++;
            continue;
        }
        int signal = sigtimedwait(signals, NULL, &(struct timespec){.tv_nsec = 20000000});
        if (signal == SIGTERM || signal == SIGINT || gauge_toc(tic) > patience_ns) {
            report_warn(report,
                        text_format("rank %ld had not ended, so its profile may be partial or "
                                    "missing; --dir must be shared by all ranks",
                                    (long)rank));
            return;
        }
    }
}

static _Noreturn void become(char **command, const sigset_t *mask, const struct sigaction *on_child,
                             int errors)
{
    if (!sigaction(SIGCHLD, on_child, NULL) && !sigprocmask(SIG_SETMASK, mask, NULL))
        execvp(command[0], command);
    int cause = errno;
    _exit(write(errors, &cause, sizeof cause) < 0 ? 1 : cause == ENOENT ? 127 : 126);
}

/* Passes on the signals that someone sends to h5prof. Those of the terminal reach the command
 * directly. */
static int await_child(pid_t child, const sigset_t *signals, int *status)
{
    for (siginfo_t info;;) {
        int outcome, signal = sigwaitinfo(signals, &info);
        if (signal > 0 && signal != SIGCHLD && info.si_code <= 0 && info.si_pid != child)
            (void)kill(child, signal);
        pid_t ended = waitpid(child, &outcome, WNOHANG);
        if (ended < 0)
            return fail_errno("cannot wait for the command");
        if (!ended)
            continue;
        *status = WIFSIGNALED(outcome) ? KILLED_BY + WTERMSIG(outcome) : WEXITSTATUS(outcome);
        return 0;
    }
}

static int spawn(char **command, const sigset_t *signals, struct command_run *run)
{
    struct sigaction on_child;
    sigset_t mask;
    int errors[2], cause = 0;
    if (sigprocmask(SIG_BLOCK, signals, &mask) ||
        sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &on_child) ||
        pipe2(errors, O_CLOEXEC | O_NONBLOCK))
        return fail_errno("cannot run '%s'", command[0]);
    uint64_t tic = gauge_tic();
    pid_t child = fork();
    if (child == 0)
        become(command, &mask, &on_child, errors[1]);
    if (child < 0)
        return fail_errno("cannot run '%s'", command[0]);
    (void)close(errors[1]);
    int result = await_child(child, signals, &run->status);
    run->elapsed_s = (double)gauge_toc(tic) / 1e9;
    /* The pipe holds something only if exec failed. */
    if (read(errors[0], &cause, sizeof cause) == sizeof cause && (errno = cause))
        result = fail_errno("cannot run '%s'", command[0]);
    (void)close(errors[0]);
    return result;
}

int command_run(const struct request *request, struct command_run *run, json_t *report)
{
    static const int passed_on[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,
                                    SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
    bool in_job = launcher_size() > 1;
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(passed_on); i++)
        sigaddset(&signals, passed_on[i]);
    run->reports = !in_job || launcher_rank() == 0;
    run->folder = in_job ? job_folder(request, run->reports) : scratch_folder(request->shared->dir);
    int result = !run->folder || instruct(request, run->folder) ||
                         spawn(request->shared->command, &signals, run)
                     ? -1
                     : 0;
    if (run->folder && !run->reports)
        return mark_done(run->folder, launcher_rank()) | result;
    if (run->folder && in_job)
        await_ranks(run, &signals, report);
    /* What ended the command, such as a signal to the whole group, is not to end its report too. */
    while (sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0) {
    }
    if (in_job && run->status)
        sigdelset(&signals, SIGTERM);
    return sigprocmask(SIG_UNBLOCK, &signals, NULL) ? fail_errno("cannot unblock signals") : result;
}

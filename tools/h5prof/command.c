#include "command.h"

#include "app/program.h"
#include "app/scratch.h"
#include "environment.h"
#include "launcher.h"
#include "mpi_job.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* A shell's statuses. */
#define STATUS_NOT_EXECUTABLE 126
#define STATUS_NOT_FOUND 127

enum { READ_END, WRITE_END, PIPE_ENDS };

/* What we were started with, and the command is to have. */
struct signal_state {
    sigset_t mask;
    struct sigaction on_child;
};

/* SIGCHLD, and those that are passed on. They are blocked while the command runs. */
static sigset_t awaited_signals(void)
{
    static const int numbers[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,
                                  SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
    sigset_t signals;

    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&signals, numbers[i]);
    return signals;
}

/* If SIGCHLD were ignored, the command's status would be lost. */
static int take_over_signals(const sigset_t *signals, struct signal_state *original)
{
    if (sigprocmask(SIG_BLOCK, signals, &original->mask))
        return -1;
    return sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &original->on_child);
}

static int restore_signals(const struct signal_state *original)
{
    if (sigaction(SIGCHLD, &original->on_child, NULL))
        return -1;
    return sigprocmask(SIG_SETMASK, &original->mask, NULL);
}

/* In the child. If it fails, it writes errno to the pipe. */
static _Noreturn void execute(char **command, const struct signal_state *original, int error_pipe)
{
    if (restore_signals(original) == 0)
        execvp(command[0], command);

    int cause = errno;
    if (write(error_pipe, &cause, sizeof cause) < 0)
        _exit(STATUS_FAILED);
    _exit(cause == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE);
}

/* Passes on a signal that someone has sent to h5prof. The terminal's reach the command directly. */
static void await_signal(pid_t child, const sigset_t *signals)
{
    siginfo_t info;
    int signal = sigwaitinfo(signals, &info);
    if (signal <= 0 || signal == SIGCHLD)
        return;

    bool sent_by_process = info.si_code <= SI_USER;
    if (sent_by_process && info.si_pid != child)
        (void)kill(child, signal);
}

static int await_child(pid_t child, const sigset_t *signals, int *status)
{
    int outcome;
    pid_t ended;
    do {
        await_signal(child, signals);
        ended = waitpid(child, &outcome, WNOHANG);
    } while (ended == 0);

    if (ended < 0)
        return fail_errno("cannot wait for the command");

    *status = WIFSIGNALED(outcome) ? KILLED_BY + WTERMSIG(outcome) : WEXITSTATUS(outcome);
    return 0;
}

/* The pipe holds something only if exec failed. */
static int check_started(int error_pipe, const char *name)
{
    int cause;
    if (read(error_pipe, &cause, sizeof cause) != sizeof cause)
        return 0;

    errno = cause;
    return fail_errno("cannot run '%s'", name);
}

static int run_child(char **command, const sigset_t *signals, struct command_run *run)
{
    struct signal_state original;
    int error_pipe[PIPE_ENDS];
    if (take_over_signals(signals, &original) || pipe2(error_pipe, O_CLOEXEC | O_NONBLOCK))
        return fail_errno("cannot run '%s'", command[0]);

    uint64_t tic = gauge_tic();
    pid_t child = fork();
    if (child == 0)
        execute(command, &original, error_pipe[WRITE_END]);

    int result = child < 0 ? fail_errno("cannot run '%s'", command[0]) : 0;
    (void)close(error_pipe[WRITE_END]);
    if (result == 0)
        result = await_child(child, signals, &run->status);
    run->elapsed_s = (double)gauge_toc(tic) / NS_PER_S;

    if (result == 0)
        result = check_started(error_pipe[READ_END], command[0]);
    (void)close(error_pipe[READ_END]);
    return result;
}

/* What ended the command, such as a signal to the whole group, is not to end its report too. */
static int release_signals(sigset_t *signals, bool job_is_being_ended)
{
    while (sigtimedwait(signals, NULL, &(struct timespec){0}) > 0)
        continue;

    if (job_is_being_ended)
        sigdelset(signals, SIGTERM);
    if (sigprocmask(SIG_UNBLOCK, signals, NULL))
        return fail_errno("cannot unblock signals");
    return 0;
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

    sigset_t signals = awaited_signals();
    int result = environment_prepare(options, run->folder);
    if (result == 0)
        result = run_child(options->shared->command, &signals, run);

    /* The ranks meet even after a failure. */
    if (!run->reports)
        return mpi_job_mark_done(run->folder) ? -1 : result;

    bool command_failed = run->status != 0;
    if (in_job)
        mpi_job_await_ranks(run->folder, command_failed, &signals, messages);
    return release_signals(&signals, in_job && command_failed) ? -1 : result;
}

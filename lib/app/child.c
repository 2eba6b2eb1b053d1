#include "app/child.h"

#include "app/program.h"
#include "base/error.h"
#include "base/numbers.h"
#include "gauge/gauge.h"

#include <fcntl.h>
#include <sys/prctl.h>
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

sigset_t child_signals(void)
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

static int status_for(int cause)
{
    return cause == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE;
}

/* In the child. If it fails, it writes errno to the pipe. */
static _Noreturn void execute(const struct child *child, const struct signal_state *original,
                              int error_pipe)
{
    bool is_tied = !child->dies_with_us || prctl(PR_SET_PDEATHSIG, SIGKILL) == 0;
    if (is_tied && restore_signals(original) == 0)
        execvp(child->command[0], child->command);

    int cause = errno;
    if (write(error_pipe, &cause, sizeof cause) < 0)
        _exit(STATUS_FAILED);
    _exit(status_for(cause));
}

/* Passes on a signal that someone has sent to us. The terminal's reach the command directly. */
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

int child_run(struct child *child)
{
    const char *name = child->command[0];
    sigset_t signals = child_signals();
    struct signal_state original;
    int error_pipe[PIPE_ENDS];
    if (take_over_signals(&signals, &original) || pipe2(error_pipe, O_CLOEXEC | O_NONBLOCK))
        return fail_errno("cannot run '%s'", name);

    uint64_t tic = gauge_tic();
    pid_t pid = fork();
    if (pid == 0)
        execute(child, &original, error_pipe[WRITE_END]);

    int result = pid < 0 ? fail_errno("cannot run '%s'", name) : 0;
    (void)close(error_pipe[WRITE_END]);
    if (result == 0)
        result = await_child(pid, &signals, &child->status);
    child->elapsed_s = (double)gauge_toc(tic) / NS_PER_S;

    if (result == 0)
        result = check_started(error_pipe[READ_END], name);
    (void)close(error_pipe[READ_END]);
    return result;
}

int child_release_signals(bool job_is_being_ended)
{
    sigset_t signals = child_signals();
    while (sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0)
        continue;

    if (job_is_being_ended)
        sigdelset(&signals, SIGTERM);
    if (sigprocmask(SIG_UNBLOCK, &signals, NULL))
        return fail_errno("cannot unblock signals");
    return 0;
}

int child_become(char **command)
{
    execvp(command[0], command);

    (void)fail_errno("cannot run '%s'", command[0]);
    return status_for(errno);
}

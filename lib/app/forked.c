#include "app/forked.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/resource_limits.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define TASKS_AT_ONCE 32 /* neighbours share blocks of the file */
#define WAITING_MS 100

enum { READ_END, WRITE_END, PIPE_ENDS };

struct shared {
    atomic_size_t begun;
    double results[];
};

struct forked_tasks {
    size_t count;
    double (*run)(void *context, size_t task);
    void *context;
    struct shared *shared;
};

/* It must not speak, nor remove the parent's scratch files on a signal, nor outlive the parent. */
static bool become_quiet(pid_t parent)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            (void)signal(number, SIG_DFL);
    }

    int nowhere = open("/dev/null", O_WRONLY);
    return nowhere >= 0 && dup2(nowhere, STDERR_FILENO) >= 0 &&
           prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent;
}

/* After a failure, nothing more is trusted of this process. */
static void take_tasks(const struct forked_tasks *tasks)
{
    for (size_t first;
         (first = atomic_fetch_add(&tasks->shared->begun, TASKS_AT_ONCE)) < tasks->count;) {
        for (size_t i = first; i < min_u64(first + TASKS_AT_ONCE, tasks->count); i++) {
            double result = tasks->run(tasks->context, i);
            if (!(result > 0))
                return;
            tasks->shared->results[i] = result;
        }
    }
}

/* Each holds the pipe open until it ends. Where the system allows fewer, there are fewer. */
static int run_processes(const struct forked_tasks *tasks, unsigned processes,
                         void (*waiting)(void *context, size_t begun))
{
    int ends[PIPE_ENDS];
    if (pipe2(ends, O_CLOEXEC))
        return fail_errno("cannot start a process");

    pid_t parent = getpid();
    pid_t children[MAX_THREADS];
    unsigned count = 0;
    for (; count < min_u64(processes, MAX_THREADS) && (children[count] = fork()) >= 0; count++) {
        if (children[count] > 0)
            continue;
        if (become_quiet(parent))
            take_tasks(tasks);
        _exit(STATUS_DONE);
    }

    int result = close(ends[WRITE_END]);
    struct pollfd ended = {.fd = ends[READ_END], .events = POLLIN};
    while (result == 0 && TEMP_FAILURE_RETRY(poll(&ended, 1, WAITING_MS)) == 0)
        waiting(tasks->context, min_u64(tasks->shared->begun, tasks->count));

    /* If SIGCHLD is ignored, this fails once the child has ended. */
    while (count-- > 0)
        (void)TEMP_FAILURE_RETRY(waitpid(children[count], NULL, 0));
    return close(ends[READ_END]) || result ? fail_errno("cannot start a process") : 0;
}

double *forked_run(size_t tasks, unsigned processes, double (*run)(void *context, size_t task),
                   void (*waiting)(void *context, size_t begun), void *context)
{
    size_t bytes = sizeof(struct shared) + tasks * sizeof(double);
    struct shared *shared =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) {
        error_out_of_memory();
        return NULL;
    }

    double *results = NULL;
    if (run_processes(&(struct forked_tasks){tasks, run, context, shared}, processes, waiting) == 0)
        results = memory_new(tasks, sizeof *results);
    if (results)
        memcpy(results, shared->results, tasks * sizeof *results);

    (void)munmap(shared, bytes); /* which fails only for wrong arguments */
    return results;
}

#include "h5prof/preload/samples/samples.h"

#include "access/usage.h"
#include "preload/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <ucontext.h>
#include <unistd.h>

#define SAMPLE_SIGNAL SIGURG
#define MOST_THREADS 256

/* The wait is one part in so many of a thread's time so far, within these. The kernel rounds it up
 * to its tick. */
#define WAITS_OF_THREAD 200
#define LEAST_WAIT_NS 2000000
#define MOST_WAIT_NS 50000000

/* From these versions of Linux on, CPU timers fire on the way back to user mode. */
#if defined(__x86_64__)
#define FIRST_SAFE_LINUX 5010
#define INTERRUPTED_ADDRESS(context) ((context)->uc_mcontext.gregs[REG_RIP])
#elif defined(__aarch64__)
#define FIRST_SAFE_LINUX 5017
#define INTERRUPTED_ADDRESS(context) ((context)->uc_mcontext.pc)
#else
#define FIRST_SAFE_LINUX LONG_MAX
#define INTERRUPTED_ADDRESS(context) ((void)(context), 0)
#endif
#define MINOR_VERSIONS 1000

static _Atomic enum { NOT_TRIED, SAMPLING, STOPPED } state;

static sample_taker taker;
static _Atomic pid_t owner; /* a child of vfork shares our memory, but not our timers */
static struct sigaction programs_action;
static pthread_key_t at_thread_exit;

static atomic_int timers[MOST_THREADS]; /* each is the kernel's id plus one; or 0 */
static atomic_uint timer_count;

static PER_THREAD struct {
    bool has_tried;
    atomic_int *volatile timer;
    volatile bool rests;
} thread;

uint64_t thread_cpu_ns(void)
{
    struct timespec time;

    return clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time) ? 0 : moment_ns(time);
}

/* It fires once, so a handler that replaces ours unseen gets at most one signal. 0 disarms it. */
static void set_timer(const atomic_int *timer, uint64_t wait_ns)
{
    struct itimerspec times = {.it_value.tv_nsec = (long)wait_ns};
    int number = timer ? *timer : 0;

    if (number)
        (void)syscall(SYS_timer_settime, number - 1, 0, &times, NULL);
}

static void on_signal(int number, siginfo_t *cause, void *context)
{
    (void)number;
    if (cause->si_code != SI_TIMER || state != SAMPLING || !thread.timer || thread.rests)
        return;

    int callers_errno = errno;
    uint64_t cpu_ns = thread_cpu_ns();
    taker((uintptr_t)INTERRUPTED_ADDRESS((ucontext_t *)context), cpu_ns);

    if (state == SAMPLING)
        set_timer(thread.timer,
                  min_u64(MOST_WAIT_NS, max_u64(LEAST_WAIT_NS, cpu_ns / WAITS_OF_THREAD)));
    errno = callers_errno;
}

static void delete_timer(void *unused)
{
    (void)unused;
    atomic_int *timer = thread.timer;
    thread.timer = NULL;

    if (timer) {
        (void)syscall(SYS_timer_delete, atomic_exchange(timer, 0) - 1);
        timer_count--;
    }
}

static bool kernel_is_safe(void)
{
    struct utsname system;
    if (uname(&system))
        return false;

    char *end;
    long major = strtol(system.release, &end, 10);
    return *end == '.' && major * MINOR_VERSIONS + strtol(end + 1, NULL, 10) >= FIRST_SAFE_LINUX;
}

/* Not on the program's alternate stack, which may be smaller than the kernel's frame for a signal.
 */
static bool take_signal(void)
{
    struct sigaction ours = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigfillset(&ours.sa_mask);

    return kernel_is_safe() && sigaction(SAMPLE_SIGNAL, NULL, &programs_action) == 0 &&
           programs_action.sa_handler == SIG_DFL &&
           pthread_key_create(&at_thread_exit, delete_timer) == 0 &&
           sigaction(SAMPLE_SIGNAL, &ours, NULL) == 0;
}

/* By system calls, since an older libc has these functions in another library. */
static void create_timer(void)
{
    size_t place = 0;
    while (place < MOST_THREADS && timers[place])
        place++;

    sigset_t blocked;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLE_SIGNAL};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    int id = 0;
    if (place == MOST_THREADS || pthread_sigmask(SIG_BLOCK, NULL, &blocked) ||
        pthread_setspecific(at_thread_exit, &thread) ||
        syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &id))
        return;

    timers[place] = id + 1;
    timer_count++;
    thread.rests = sigismember(&blocked, SAMPLE_SIGNAL);
    thread.timer = &timers[place];
    if (!thread.rests)
        set_timer(thread.timer, LEAST_WAIT_NS);
}

void sample_timer_start(sample_taker take)
{
    if (thread.has_tried)
        return;
    thread.has_tried = true;

    if (state == NOT_TRIED) {
        taker = take;
        owner = getpid();
        state = take_signal() ? SAMPLING : STOPPED;
    }
    if (state == SAMPLING)
        create_timer();
}

void sample_timer_forget(void)
{
    thread.timer = NULL;
    thread.has_tried = false;
    owner = getpid();

    timer_count = 0;
    for (size_t i = 0; i < MOST_THREADS; i++)
        timers[i] = 0;
}

unsigned sample_timer_threads(void)
{
    return state == SAMPLING ? timer_count : 0;
}

bool sample_timer_runs_here(void)
{
    return state == SAMPLING && thread.timer && !thread.rests;
}

/* The rest stands in for libc's functions. */

typedef int (*action_setter)(int, const struct sigaction *, struct sigaction *);
typedef sighandler_t (*handler_setter)(int, sighandler_t);
typedef int (*mask_setter)(int, const sigset_t *, sigset_t *);

static _Atomic action_setter next_sigaction;
static _Atomic handler_setter next_signal, next_sysv_signal;
static _Atomic mask_setter next_sigprocmask, next_pthread_sigmask;

/* At load, since a signal handler may be the first to call them. */
__attribute__((constructor)) static void find_next_functions(void)
{
    if (next_pthread_sigmask)
        return;

    int callers_errno = errno;
    next_sigaction = (action_setter)dlsym(RTLD_NEXT, "sigaction");
    next_signal = (handler_setter)dlsym(RTLD_NEXT, "signal");
    next_sysv_signal = (handler_setter)dlsym(RTLD_NEXT, "__sysv_signal");
    next_sigprocmask = (mask_setter)dlsym(RTLD_NEXT, "sigprocmask");
    next_pthread_sigmask = (mask_setter)dlsym(RTLD_NEXT, "pthread_sigmask");
    errno = callers_errno;
}

/* Before the program sets a signal's action. */
static void give_back(int number)
{
    find_next_functions();
    if (number != SAMPLE_SIGNAL || state != SAMPLING)
        return;

    if (getpid() == owner) {
        state = STOPPED;
        for (size_t i = 0; i < MOST_THREADS; i++)
            set_timer(&timers[i], 0);
    }
    (void)next_sigaction(SAMPLE_SIGNAL, &programs_action, NULL);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved */
EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *former)
{
    give_back(action ? number : 0);

    int result = next_sigaction(number, action, former);
    if (result == 0 && former && number == SAMPLE_SIGNAL && !action && state == SAMPLING)
        *former = programs_action;
    return result;
}

EXPORTED sighandler_t signal(int number, sighandler_t handler)
{
    give_back(number);
    return next_signal(number, handler);
}

/* What `signal` is in a program that is compiled as strict C. */
EXPORTED sighandler_t __sysv_signal(int number,
                                    sighandler_t handler) /* NOLINT(*-reserved-*, cert-*) */
{
    give_back(number);
    return next_sysv_signal(number, handler);
}

/* A signal that waited behind the mask would show in sigpending and sigwait, and end a ppoll. */
static int set_mask(mask_setter next, int how, const sigset_t *set, sigset_t *former)
{
    if (!set || !thread.timer || (how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK))
        return next(how, set, former);

    bool is_named = sigismember(set, SAMPLE_SIGNAL);
    bool blocks = how == SIG_SETMASK ? is_named : is_named ? how == SIG_BLOCK : thread.rests;
    if (blocks == thread.rests || getpid() != owner)
        return next(how, set, former);

    if (blocks) {
        thread.rests = true;
        set_timer(thread.timer, 0);
        return next(how, set, former);
    }

    int result = next(how, set, former);
    thread.rests = false;
    if (state == SAMPLING)
        set_timer(thread.timer, LEAST_WAIT_NS);
    return result;
}

EXPORTED int sigprocmask(int how, const sigset_t *set, sigset_t *former)
{
    find_next_functions();
    return set_mask(next_sigprocmask, how, set, former);
}

EXPORTED int pthread_sigmask(int how, const sigset_t *set, sigset_t *former)
{
    find_next_functions();
    return set_mask(next_pthread_sigmask, how, set, former);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

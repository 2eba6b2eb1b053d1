#include "chunkio/pool.h"

#include "base/resource_limits.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

#define IDLE_S 1

struct pool {
    pthread_mutex_t lock; /* over all that follows */
    pthread_cond_t call_came, help_ended;

    struct pool_work *called; /* those that have calls to answer */
    unsigned calls;
    unsigned threads, sleeping;

    atomic_uint stoppers;         /* that want no threads for now */
    pthread_t ended[MAX_THREADS]; /* for those to join */
    unsigned ended_count;
};

#define EMPTY_POOL                                                                                 \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER, .call_came = PTHREAD_COND_INITIALIZER,                  \
        .help_ended = PTHREAD_COND_INITIALIZER                                                     \
    }

static struct pool pool = EMPTY_POOL;

static void take_calls_back(struct pool_work *work, unsigned calls)
{
    work->calls -= calls;
    pool.calls -= calls;
    if (calls == 0 || work->calls > 0)
        return;

    struct pool_work **link = &pool.called;
    while (*link != work)
        link = &(*link)->next;
    *link = work->next;
}

/* False when the thread is to end. */
static bool wait_for_call(void)
{
    struct timespec end;
    bool has_time = clock_gettime(CLOCK_REALTIME, &end) == 0;

    end.tv_sec += IDLE_S;
    while (!pool.called && pool.stoppers == 0 && has_time) {
        pool.sleeping++;
        has_time = pthread_cond_timedwait(&pool.call_came, &pool.lock, &end) == 0;
        pool.sleeping--;
    }
    return pool.called;
}

static void *run_thread(void *unused)
{
    struct coder coder = {0};

    pthread_mutex_lock(&pool.lock);
    while (wait_for_call()) {
        struct pool_work *work = pool.called;
        take_calls_back(work, 1);
        work->helpers++;

        pthread_mutex_unlock(&pool.lock);
        work->help(work, &coder);
        pthread_mutex_lock(&pool.lock);

        work->helpers--;
        pthread_cond_broadcast(&pool.help_ended);
    }

    coder_free(&coder);
    if (pool.stoppers > 0)
        pool.ended[pool.ended_count++] = pthread_self();
    else
        (void)pthread_detach(pthread_self());

    pool.threads--;
    pthread_cond_broadcast(&pool.help_ended);
    pthread_mutex_unlock(&pool.lock);
    return unused;
}

/* The program's signals are for its own threads. Those of a fault cannot be blocked. */
static bool start_thread(void)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    sigset_t blocked, callers;

    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&blocked, faults[i]);
    if (pthread_sigmask(SIG_SETMASK, &blocked, &callers))
        return false;

    pthread_t thread;
    bool has_started = pthread_create(&thread, NULL, run_thread, NULL) == 0;

    (void)pthread_sigmask(SIG_SETMASK, &callers, NULL);
    return has_started;
}

bool pool_call(struct pool_work *work, unsigned most_threads)
{
    pool_watch_forks();
    pthread_mutex_lock(&pool.lock);

    bool is_open = pool.stoppers == 0;
    if (is_open && pool.sleeping <= pool.calls && pool.threads < min_u64(most_threads, MAX_THREADS))
        pool.threads += start_thread();

    bool is_answered = is_open && pool.threads > 0;
    if (is_answered) {
        if (work->calls++ == 0) {
            work->next = pool.called;
            pool.called = work;
        }
        pool.calls++;
    }

    pthread_mutex_unlock(&pool.lock);
    pthread_cond_signal(&pool.call_came);
    return is_answered;
}

void pool_dismiss(struct pool_work *work)
{
    pthread_mutex_lock(&pool.lock);
    take_calls_back(work, work->calls);
    while (work->helpers > 0)
        pthread_cond_wait(&pool.help_ended, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
}

bool pool_is_stopping(void)
{
    return pool.stoppers > 0;
}

static void stop(void)
{
    int cancelling;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
    pthread_mutex_lock(&pool.lock);

    pool.stoppers++;
    pthread_cond_broadcast(&pool.call_came);
    while (pool.threads > 0)
        pthread_cond_wait(&pool.help_ended, &pool.lock);
    while (pool.ended_count > 0)
        (void)pthread_join(pool.ended[--pool.ended_count], NULL);

    pthread_mutex_unlock(&pool.lock);
    pthread_setcancelstate(cancelling, NULL);
}

static void resume(void)
{
    pthread_mutex_lock(&pool.lock);
    pool.stoppers--;
    pthread_mutex_unlock(&pool.lock);
}

/* The lock is not held over the fork, since callers take it within their own. */
static void start_anew(void)
{
    pool = (struct pool)EMPTY_POOL;
}

void pool_rest(void)
{
    stop();
    resume();
}

static void add_fork_handlers(void)
{
    (void)pthread_atfork(stop, resume, start_anew);
}

void pool_watch_forks(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    (void)pthread_once(&once, add_fork_handlers);
}

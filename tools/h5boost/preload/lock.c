#include "lock.h"

#include "decoders.h"
#include "settings.h"

#include <time.h>

#define BRIEF_WAIT_S 1

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t fork_once = PTHREAD_ONCE_INIT;

static void before_fork(void)
{
    int cancelling;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);

    pthread_mutex_lock(&lock);
    decoders_stop();
    pthread_setcancelstate(cancelling, NULL);
}

static void after_fork_in_parent(void)
{
    decoders_resume();
    lock_release();
}

static void after_fork_in_child(void)
{
    decoders_start_anew();
    settings_forget_cores();
    lock_release();
}

/* The latest handlers run first. An allocator's takes locks that our threads need before they can
 * stop, so this is not done in a constructor. */
static void watch_forks(void)
{
    (void)pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

void lock_take(void)
{
    (void)pthread_once(&fork_once, watch_forks);
    pthread_mutex_lock(&lock);
}

void lock_release(void)
{
    pthread_mutex_unlock(&lock);
}

void lock_wait(pthread_cond_t *condition)
{
    pthread_cond_wait(condition, &lock);
}

bool lock_wait_briefly(pthread_cond_t *condition)
{
    struct timespec end;
    if (clock_gettime(CLOCK_REALTIME, &end))
        return false;

    end.tv_sec += BRIEF_WAIT_S;
    return pthread_cond_timedwait(condition, &lock, &end) == 0;
}

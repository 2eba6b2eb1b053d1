#include "h5boost/preload/process/process.h"

#include <time.h>

#define BRIEF_WAIT_S 1

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void lock_take(void)
{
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

#include "h5boost/preload/process/process.h"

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

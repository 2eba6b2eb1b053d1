/* The one lock, over the table of datasets, the cache and the queues.
 *
 * Never call HDF5 with it. A thread that is in one of HDF5's callbacks has HDF5's own lock, and may
 * be waiting for ours. */
#ifndef H5BOOST_PRELOAD_LOCK_H
#define H5BOOST_PRELOAD_LOCK_H

#include <pthread.h>
#include <stdbool.h>

void lock_take(void);
void lock_release(void);

/* Both give the lock up while they wait. The second is false if the time has run out. */
void lock_wait(pthread_cond_t *condition);
bool lock_wait_briefly(pthread_cond_t *condition);

#endif

/* What all stages share in one process: its settings, its counts and the one lock. */
#ifndef H5BOOST_PRELOAD_PROCESS_PROCESS_H
#define H5BOOST_PRELOAD_PROCESS_PROCESS_H

#include "h5boost/shared.h"

#include <pthread.h>

/* What h5boost has told this process, and the limits that follow. Any thread may call these. */

/* Every read that can be served then is, even where that gains nothing. */
bool settings_verify(void);

/* No file is to get another byte than without us. */
bool settings_reads_only(void);

bool settings_fast_gzip(void);

/* With the calling one. */
unsigned settings_threads(void);

/* All that the machine has, whichever this process may use. */
uint64_t settings_processors(void);

/* Those that may wait for slow storage at once, besides. */
unsigned settings_waiting_threads(void);

/* The most that we may hold, with what we have added to HDF5's caches. */
uint64_t settings_memory_bytes(void);

/* Whether a cache should grow no more, so that other workers have memory left. It reads files, so
 * ask seldom. Never true under --memory. */
bool settings_memory_is_short(void);

/* In the child of a fork, which may be about to choose its own cores. */
void settings_forget_cores(void);

/* This process's part in the counts. Any thread may call these. */

/* NULL unless h5boost keeps one, on this machine. */
extern struct boost_counts *shared_counts;

static inline void count(enum counter counter, uint64_t amount)
{
    if (shared_counts)
        shared_counts->totals[counter] += amount;
}

void count_threads(uint64_t threads);
void count_cache(uint64_t bytes, uint64_t limit_bytes);
void count_aside(uint64_t bytes);
void count_unknown_hdf5(struct hdf5_version version);

/* For --verify: says what differs, and has h5boost end the whole command, which might otherwise
 * wait for this process for ever. */
_Noreturn void stop_at_difference(const char *difference);

/* The one lock, over the table of datasets, the cache and the queues.
 *
 * Never call HDF5 with it. A thread that is in one of HDF5's callbacks has HDF5's own lock, and may
 * be waiting for ours. */

void lock_take(void);
void lock_release(void);

/* It gives the lock up while it waits. */
void lock_wait(pthread_cond_t *condition);

#endif

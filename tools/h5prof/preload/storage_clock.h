/* The clock by which calls are timed. Under a storage profile it jumps ahead, so that each request
 * seems to take as long as it would there. The program itself is not slowed. errno is kept. */
#ifndef H5PROF_PRELOAD_STORAGE_CLOCK_H
#define H5PROF_PRELOAD_STORAGE_CLOCK_H

#include "gauge/gauge.h"
#include "requests.h"

#include <stdatomic.h>

/* How far it is ahead. A child of fork inherits that. */
extern _Atomic uint64_t storage_clock_ahead_ns;

static inline uint64_t storage_clock_now_ns(void)
{
    return gauge_tic() + atomic_load_explicit(&storage_clock_ahead_ns, memory_order_relaxed);
}

/* The rest need the ledger's lock to be free, and do nothing without a profile. */

/* Notes a request of a known size, unless its file is in memory. */
void storage_clock_request(const struct request *request);

/* Notes the one request that brought a file into memory. */
void storage_clock_whole_file(uint64_t bytes);

/* Moves the clock on for what this thread has noted since that moment, and gives the time since. */
uint64_t storage_clock_since(uint64_t begun_ns);

#endif

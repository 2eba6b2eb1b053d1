/* The time that HDF5 spends in a file driver or in filters. It goes to the thread's call, or to the
 * process where there is none, as at exit. errno is kept. */
#ifndef H5PROF_PRELOAD_INNER_TIME_H
#define H5PROF_PRELOAD_INNER_TIME_H

#include "call.h"

enum inner_work { INNER_IO, INNER_FILTERS };

/* These nest, as when one driver lies on another. Only the outermost pair counts. */
uint64_t inner_time_begin(void);
void inner_time_end(enum inner_work work, uint64_t begun_ns);

/* What the call has had since this was last asked; or, for NULL, what the thread has had in none.
 * HDF5 filters a chunk just before it writes it, so that is the cost of the latest request. */
struct bucket_cost inner_time_take(struct call *call);

static inline void inner_time_skip(struct call *call)
{
    call->parted_io_ns = call->time.io_ns;
    call->parted_filters_ns = call->time.filters_ns;
}

#endif

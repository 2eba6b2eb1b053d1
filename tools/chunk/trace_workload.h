/* The workload that a trace records for one dataset. */
#ifndef CHUNK_TRACE_WORKLOAD_H
#define CHUNK_TRACE_WORKLOAD_H

#include "workload.h"

/* Gives it one stream, on the program's own file where that is needed and still fits, and otherwise
 * on made-up data. The recording must outlive the workload. `largest_cache` is as in
 * struct program. */
int trace_workload_build(struct chunk_workload *workload, struct recording *recording,
                         const struct cache *largest_cache);

#endif

/* The workload that the options describe: windows moved over one dataset. */
#ifndef CHUNK_WINDOW_WORKLOAD_H
#define CHUNK_WINDOW_WORKLOAD_H

#include "workload.h"

/* Opens the dataset, and adds a stream for each order, operation and window. If the chunk cache
 * does not apply to the dataset, a note says why, and there may be no stream. */
int window_workload_build(struct chunk_workload *workload);

#endif

/* The stored chunks that more than one MPI rank reads. */
#ifndef CHUNK_SHARED_CHUNKS_H
#define CHUNK_SHARED_CHUNKS_H

#include "access/pattern.h"
#include "model/model.h"

/* Counts them from any one rank's pattern, so no rank has to send a list. The count is UNKNOWN
 * where that would take too long. */
int shared_chunks_count(const struct model_setup *setup, const struct pattern *pattern,
                        uint64_t *count);

#endif

/* The blocks of a chunk index that look-ups read, for an index that was filled in order. HDF5's
 * metadata cache is taken to keep them all. */
#ifndef MODEL_INDEX_BLOCKS_H
#define MODEL_INDEX_BLOCKS_H

#include "dataset/request_counts.h"

/* For those chunks, given by their numbers, in the index that dataset->index names. */
int index_blocks_read(const struct dataset *dataset, const uint64_t *chunks, size_t count,
                      struct request_count *read);

/* About how many it has. */
double index_blocks_in_all(const struct dataset *dataset);

#endif

/* The blocks of a chunk index that look-ups read, for an index that was filled in order. HDF5's
 * metadata cache is taken to keep them all. */
#ifndef MODEL_INDEX_BLOCKS_H
#define MODEL_INDEX_BLOCKS_H

#include "dataset/dataset.h"
#include "space/requests.h"

/* For those chunks, in the index that dataset->index names. */
int index_blocks_read(const struct dataset *dataset, struct chunk_list chunks,
                      struct request_count *read);

/* About how many it has. */
double index_blocks_in_all(const struct dataset *dataset);

#endif

/* Making HDF5 forget a chunk, which it has no call for. This may not have the lock, and is for a
 * file that has been found read-only. */
#ifndef H5BOOST_PRELOAD_EVICT_H
#define H5BOOST_PRELOAD_EVICT_H

#include "codec/grid.h"
#include "read.h"

/* Takes one chunk out of the dataset's chunk cache, at the price of a fetch. */
void evict_chunk(const struct read *read, const struct grid *grid, uint64_t number);

#endif

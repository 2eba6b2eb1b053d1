/* Making HDF5 forget what it has read, which it has no call for. None of these may have the lock,
 * and each is for a file that has been found read-only. */
#ifndef H5BOOST_PRELOAD_EVICT_H
#define H5BOOST_PRELOAD_EVICT_H

#include "codec/grid.h"
#include "read.h"

/* Takes one chunk out of the dataset's chunk cache, at the price of a fetch. */
void evict_chunk(const struct read *read, const struct grid *grid, uint64_t number);

/* Empties the metadata cache of the dataset's file. Open objects stay as they are. */
void evict_metadata(const struct read *read);

/* A number that changes when HDF5 loads metadata of that file; UNKNOWN if it might not. */
uint64_t evict_metadata_mark(const struct read *read);

#endif

/* Chunks with no filter have nothing to decode. They gain only where HDF5 would read them over and
 * over, or in many small pieces. */
#ifndef H5BOOST_PRELOAD_THRASHING_H
#define H5BOOST_PRELOAD_THRASHING_H

#include "placement.h"
#include "served_dataset.h"

/* Whether this read, with those before it, shows that. It takes the lock. */
bool thrashes(struct served_dataset *dataset, const struct placement *placement);

#endif

/* Whether serving a read is quicker than HDF5. It is not in four cases:
 *
 * - Chunks with no filter have nothing to decode. They gain only where HDF5 would read them over
 * and over, or in many small pieces.
 * - HDF5 gives a few elements from its own cache sooner than we can ask which are wanted.
 * - A program may have given HDF5 a cache that holds what ours cannot.
 * - Where the file's stamp proves nothing, we fetch every chunk for every read, and HDF5 does not.
 *
 * Nor is a dataset served that HDF5's cache would shield from the writers of an unlocked file. */
#ifndef H5BOOST_PRELOAD_GAIN_H
#define H5BOOST_PRELOAD_GAIN_H

#include "placement.h"
#include "served_dataset.h"

/* REASON_NONE if it is, going by this read and those before it. It takes the lock. */
enum reason gain_judge(const struct read *read, struct served_dataset *dataset,
                       const struct placement *placement, enum stamp_worth worth);

#endif

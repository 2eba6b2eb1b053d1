/* Chunks that were never written. */
#ifndef H5BOOST_PRELOAD_HOLES_H
#define H5BOOST_PRELOAD_HOLES_H

#include "gather.h"

/* Does to that part of the read, which lies in such a chunk, what HDF5 would. It needs the lock,
 * and gives it up meanwhile. */
int hole_fill(const struct gathering *gathering, const struct box *part);

#endif

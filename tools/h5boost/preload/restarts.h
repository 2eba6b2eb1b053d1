/* HDF5 gives the same ids out again after it has ended: by H5close, MPI_Finalize or its own handler
 * at exit. Any thread may call these, and must not have the lock for the first. */
#ifndef H5BOOST_PRELOAD_RESTARTS_H
#define H5BOOST_PRELOAD_RESTARTS_H

#include "preload/library.h"

/* Before anything is remembered of an id. False if the next end would go unseen. */
bool restarts_watch(const struct hdf5_library *library);

/* It changes at each end that is seen. */
unsigned restarts_count(const struct hdf5_library *library);

#endif

/* Watching HDF5's file drivers. HDF5 tells a driver whether each request is for raw data or for
 * metadata, which neither the kernel nor the bytes can, and a driver need make no system call at
 * all. So our callbacks are put in place of each driver's own, in the copy that HDF5 keeps of it,
 * and pass every request on unchanged. */
#ifndef H5PROF_PRELOAD_DRIVERS_H
#define H5PROF_PRELOAD_DRIVERS_H

#include "preload/library.h"

/* Before a file is opened or created with that access list. It takes the ledger's lock itself. */
void drivers_watch(struct hdf5_library *library, hid_t access_list);

#endif

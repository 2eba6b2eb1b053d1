/* Filling a read's buffer: each chunk is found in the cache or fetched through HDF5, and its part
 * is copied into place. These take the lock themselves. */
#ifndef H5BOOST_PRELOAD_GATHER_GATHER_H
#define H5BOOST_PRELOAD_GATHER_GATHER_H

#include "h5boost/preload/call/call.h"
#include "h5boost/preload/chunks/chunks.h"
#include "h5boost/preload/history/history.h"

struct gathering {
    struct recipient recipient; /* first, so that a decoder can get from it to the rest */
    const struct read *read;
    struct served_dataset *dataset;
    const struct placement *placement;
    struct pieces *pieces; /* while it gathers */
    struct stamp stamp;    /* of the file, before any of its chunks was fetched */
    uint64_t era;          /* of the dataset's history */
    uint64_t refetches;    /* as in struct gain_record */
};

/* After a failure some of the selected elements may have been written, and no others. No thread
 * touches the buffer once it has returned. */
int gather(struct gathering *gathering);

/* For --verify, HDF5 does the read too. As gather, but the buffer is left with HDF5's bytes. If
 * ours differ, it says where and ends the process. */
int verify_gathering(struct gathering *gathering);

#endif

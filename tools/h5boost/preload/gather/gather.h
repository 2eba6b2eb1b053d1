/* Filling a read's buffer: each chunk is found in the cache or fetched from the file, and its piece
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
    const struct destination *destination;
    struct stamp stamp; /* of the file, before any of its chunks was fetched */

    uint64_t era;       /* of the dataset's history */
    uint64_t refetches; /* as in struct gain_record */
    uint64_t requests, requested_bytes;
    bool has_doubtful_holes;
};

/* After a refusal some of the selected elements may have been written, and no others. No thread
 * touches the buffer once it has returned. */
enum reason gather(struct gathering *gathering);

/* For --verify, around our way of doing a read. */
struct verification {
    /* private */
    hid_t memory_space;
    size_t bytes;
    uint8_t *before, *ours;
};

/* Notes what the buffer holds. verification_free is due even after a failure. */
int verification_begin(struct verification *verification, const struct read *read);

/* Has HDF5 do the read too, which leaves its bytes in the buffer. If ours differ, it says where and
 * ends the process. */
int verification_end(const struct verification *verification, const struct read *read);
void verification_free(struct verification *verification, const struct read *read);

#endif

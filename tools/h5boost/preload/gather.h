/* Filling a read's buffer from its chunks. */
#ifndef H5BOOST_PRELOAD_GATHER_H
#define H5BOOST_PRELOAD_GATHER_H

#include "placement.h"
#include "served_dataset.h"

struct gathering {
    const struct read *read;
    struct served_dataset *dataset;
    const struct placement *placement;
    struct stamp stamp;   /* of the file, before any of its chunks was fetched */
    uint64_t era;         /* of the dataset's history */
    uint64_t decoding_ns; /* that the reading thread spent decoding, or waiting for others to */
    uint64_t refetches;   /* as in struct gain_record */

    /* The lock guards these. */
    size_t waiting_pieces;
    bool has_failed;
};

/* After a failure some of the selected elements may have been written, and no others. No thread
 * touches the buffer once it has returned. */
int gather(struct gathering *gathering);

/* Copies what the read wants of one decoded chunk. Any thread may call it, with no lock. */
void gather_piece(const struct gathering *gathering, uint64_t number, const uint8_t *plain);

#endif

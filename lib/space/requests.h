/* Requests to storage, as plain figures. request_counts.h counts them through HDF5. */
#ifndef SPACE_REQUESTS_H
#define SPACE_REQUESTS_H

#include "hdf5/hdf5_version.h"

struct request_count {
    double requests, bytes;
};

/* What it takes to open a file and come to each of its objects, without their attributes' values,
 * chunk indexes or data. */
struct listing_requests {
    struct request_count opening, listing;
    struct hdf5_version hdf5; /* that made them */
    double pages;             /* of a paged file, that the listing meets */
};

/* Chunks of a dataset, by their numbers. */
struct chunk_list {
    const uint64_t *numbers;
    size_t count;
};

#endif

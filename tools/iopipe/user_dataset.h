/* --file and --dataset: the part of a user's dataset that is read, and where its bytes lie. */
#ifndef IOPIPE_USER_DATASET_H
#define IOPIPE_USER_DATASET_H

#include "dataset/dataset.h"

struct extent {
    uint64_t offset, bytes;
};

struct extents {
    struct extent *items;
    size_t count;
};

/* A zeroed one is empty. Its texts lie in the arena that was current when it was opened. */
struct user_dataset {
    struct dataset dataset;
    struct layout part; /* with the shape of what is read: all of it, or its start */
    uint64_t file_bytes;

    struct extents stored; /* of that part, by address, and with neighbours joined */
    uint64_t stored_bytes;
    uint64_t hdf5_requests; /* that HDF5 makes for them */
    double filters_share;   /* of HDF5's time in reads, apart from I/O */

    /* private */
    size_t capacity;
};

/* Reads up to about `most_bytes` of its elements once, untimed. user_dataset_free is then due, even
 * after a failure. */
int user_dataset_open(struct user_dataset *user, const char *path, const char *name,
                      uint64_t most_bytes);

/* Its stored bytes as requests of at most that size, in the current arena. With `direct`, they are
 * widened to whole pages. */
int user_dataset_requests(const struct user_dataset *user, uint64_t request_bytes, bool direct,
                          struct extents *requests);

void user_dataset_free(struct user_dataset *user);

#endif

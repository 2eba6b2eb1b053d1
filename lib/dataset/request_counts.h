/* What a reader asks of storage for a file's metadata, counted by doing it with HDF5's defaults.
 * The file must not be open, since HDF5 would share its caches. */
#ifndef DATASET_REQUEST_COUNTS_H
#define DATASET_REQUEST_COUNTS_H

#include "dataset/dataset.h"

struct request_count {
    double requests, bytes;
};

/* To open the file, and then to come to each of its objects, without their attributes' values,
 * chunk indexes or data. Its groups must be known to nest no deeper than MAX_GROUP_DEPTH. */
int requests_to_list(const char *path, struct request_count *opening,
                     struct request_count *listing);

/* To open the file and the dataset, and then to find these chunks, given by their numbers. */
int requests_to_find(const struct dataset *dataset, const uint64_t *chunks, size_t count,
                     struct request_count *opening, struct request_count *index);

#endif

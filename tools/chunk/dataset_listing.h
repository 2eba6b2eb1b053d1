/* The error for a --dataset that is missing or wrong, which lists those that the file has. */
#ifndef CHUNK_DATASET_LISTING_H
#define CHUNK_DATASET_LISTING_H

#include "dataset/h5.h"

/* Records the error and returns -1. `asked_name` is NULL if the user gave none. */
int fail_listing_datasets(hid_t file, const char *path, const char *asked_name);

#endif

/* Users' own files, which are only ever opened read-only. */
#ifndef DATASET_INPUT_H
#define DATASET_INPUT_H

#include "dataset/counting.h"

#define MAX_GROUP_DEPTH 1000

/* Opens it through the counting driver, or records what kind of file it is instead and returns -1.
 */
hid_t input_open(const char *path, struct io_counts *counts);

struct walk {
    /* Each object once, however many hard links it has. An object or group listing that cannot be
     * read comes as a negative id with the failure recorded: clear it and return 0 to go on. */
    int (*visit)(struct walk *walk, const char *path, hid_t object);
    size_t visited, found; /* objects so far */
    uint64_t other_links;  /* soft and external ones, which are not followed */
};

int input_walk(hid_t file, struct walk *walk);

/* Fails, naming the filter, unless this HDF5 can read the dataset. */
int input_check_filters(hid_t dataset, const char *name);

/* Whether the file was written by netCDF-4, whose own tools should rewrite it. */
bool input_is_netcdf(hid_t file);

#endif

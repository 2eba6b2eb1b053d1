/* Users' own files, which are only ever opened read-only. */
#ifndef DATASET_INPUT_H
#define DATASET_INPUT_H

#include "dataset/counting.h"

/* Opens it through the counting driver, or records what kind of file it is instead and returns -1.
 * `counts` may be NULL. */
hid_t input_open(const char *path, struct io_counts *counts);

/* Fails, naming the filter, unless this HDF5 can read the dataset. */
int input_check_filters(hid_t dataset, const char *name);

/* Whether the file was written by netCDF-4. */
bool input_is_netcdf(hid_t file);

#endif

/* Users' own files, which are only ever opened read-only. */
#ifndef DATASET_INPUT_H
#define DATASET_INPUT_H

#include "codec/filter.h"
#include "dataset/framework.h"
#include "hdf5/counting.h"

#define BEING_WRITTEN_NOTE                                                                         \
    "'%s' is marked open for SWMR writing, so it was opened as a SWMR reader; it may have "        \
    "changed "                                                                                     \
    "since."

/* Opens it through the counting driver, or records what kind of file it is instead and returns -1.
 * `counts` may be NULL. */
hid_t input_open(const char *path, struct io_counts *counts);

/* Opens such a file once more, as descriptor_access says; or gives -1. */
hid_t input_open_apart(hid_t file, struct io_counts *counts);

/* Whether a SWMR writer had it, or had left it so, when it was opened. */
bool input_is_being_written(hid_t file);

/* The first of them that this HDF5 does not have, or NULL. */
const struct filter *input_missing_filter(const struct filters *filters);

/* Fails, naming the filter, unless this HDF5 can read the dataset. */
int input_check_filters(hid_t dataset, const char *name);

/* The one that wrote the file. pandas marks only its own groups, so it is told from PyTables only
 * with the name of a dataset, which may be NULL. */
enum framework input_framework(hid_t file, const char *name);

/* The path of the dataset that a user means by that one, in the current arena. netCDF stores a
 * variable under another name if a dimension has its own, and it is not that one's coordinates. */
const char *input_meant_path(hid_t file, const char *path);

/* Whether PyTables has an index of the dataset with that name. `place` is any id in its file. */
bool input_has_index(hid_t place, enum framework framework, const char *name);

/* Of the netCDF library that created it, as NETCDF_VERSION gives it; 0 if the file does not say. */
unsigned netcdf_version_of(hid_t file);

#endif

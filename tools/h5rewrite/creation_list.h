/* The property lists with which an object's copy is created. Each id is the caller's to close, and
 * negative after a failure. */
#ifndef H5REWRITE_CREATION_LIST_H
#define H5REWRITE_CREATION_LIST_H

#include "dataset/dataset.h"
#include "hdf5/h5.h"

/* `after` is NULL for a dataset that stays as it is. */
hid_t dataset_creation_list(hid_t id, const struct dataset *before, const struct dataset *after);

/* Gives a group's settings to a new list for a group, or for a file. HDF5's own copy of the list
 * has addresses in the old file. */
int copy_group_settings(hid_t group, hid_t creation);

/* An object records its times only if the original has some. */
int copy_time_tracking(hid_t object, hid_t creation);

#endif

/* From ids, and from places in files, to datasets. All of it needs the ledger's lock. */
#ifndef H5PROF_PRELOAD_HANDLES_H
#define H5PROF_PRELOAD_HANDLES_H

#include "open_dataset.h"

/* The id's dataset, or NULL. */
struct open_dataset *handles_find(const struct hdf5_library *library, hid_t id);

/* Joins the id to the dataset with that key. That is a new one if there is none, or if it was just
 * `created` where another has been. NULL without memory. */
struct open_dataset *handles_add(struct hdf5_library *library, hid_t id, uint64_t key,
                                 bool created);

/* Gives the dataset that the id had, or NULL. */
struct open_dataset *handles_remove(const struct hdf5_library *library, hid_t id);

/* The library's ids, in an array that the caller frees. */
hid_t *handles_list(const struct hdf5_library *library, size_t *count);

#endif

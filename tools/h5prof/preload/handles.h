/* From ids, and from places in open files, to datasets. All of it needs the ledger's lock.
 *
 * Another thread may close a dataset at any time, so one that is used without the lock must be
 * held. */
#ifndef H5PROF_PRELOAD_HANDLES_H
#define H5PROF_PRELOAD_HANDLES_H

#include "open_dataset.h"

/* Joins the id to the dataset at that location, which is a new one unless it is open already, and
 * holds that. NULL without memory. */
struct open_dataset *handles_add(struct hdf5_library *library, hid_t id,
                                 const struct location *location, bool created);

/* Holds the id's dataset; or gives NULL. */
struct open_dataset *handles_hold(const struct hdf5_library *library, hid_t id);

/* The same, and then the id is forgotten. */
struct open_dataset *handles_remove(const struct hdf5_library *library, hid_t id);

/* Ends a hold. Accepts NULL. */
void handles_release(struct open_dataset *dataset);

/* The dataset that is open at that place, or NULL. It is not held. */
struct open_dataset *handles_at(const struct hdf5_library *library, uint64_t file_number,
                                uint64_t address);

/* The ids of the library's datasets, in an array that the caller frees. The doubtful ones are those
 * whose file is not known to be open. */
enum which_ids { ALL_IDS, DOUBTFUL_IDS };

hid_t *handles_list(const struct hdf5_library *library, enum which_ids which, size_t *count);

#endif

/* Where the object behind a valid id is: in which file, at which address, and under what name.
 * These ask HDF5, and so must not have the ledger's lock. */
#ifndef H5PROF_PRELOAD_LOCATION_H
#define H5PROF_PRELOAD_LOCATION_H

#include "dataset/dataset.h"
#include "preload/library.h"

/* A hash of the file's real path. */
uint64_t location_file_key(const struct hdf5_library *library, hid_t id);

/* Gives the object's address in its file; false if HDF5 does not tell. */
bool location_address(const struct hdf5_library *library, hid_t id, uint64_t *address);

/* Sets a dataset's file, path and name, none of them NULL, with the texts in the arena. */
void location_name(const struct hdf5_library *library, hid_t id, struct arena *arena,
                   struct dataset *dataset);

#endif

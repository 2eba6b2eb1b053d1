/* Where the object behind a valid id is: in which file, and at which address.
 * These ask HDF5, and so must not have the ledger's lock. */
#ifndef H5PROF_PRELOAD_LOCATION_H
#define H5PROF_PRELOAD_LOCATION_H

#include "dataset/dataset.h"
#include "preload/library.h"

struct location {
    uint64_t file_key;      /* a hash of the file's real path */
    uint64_t file_name_key; /* from location_file_name_key */
    uint64_t file_number;   /* HDF5's, which is new each time that the file is opened */
    uint64_t address;
};

/* It stands for the file's path and the address, and so outlives the file's number. */
static inline uint64_t location_key(const struct location *location)
{
    return mix64(location->file_key) + location->address;
}

/* A hash of the name that the file was opened by. Unlike its number, that is known without a look
 * at the file, which would change HDF5's metadata cache. It is never 0. */
uint64_t location_file_name_key(const struct hdf5_library *library, hid_t id);

/* False if HDF5 does not tell. */
bool location_find(const struct hdf5_library *library, hid_t id, struct location *location);

/* Sets a dataset's file and path, neither of them NULL, in the current arena. */
void location_name_file(const struct hdf5_library *library, hid_t id,
                        const struct location *location, struct dataset *dataset);

/* The object's name, which the caller frees; or NULL. Ask only where nameless.h allows it. */
char *location_object_name(const struct hdf5_library *library, hid_t id);

#endif

/* What is known of each open virtual dataset. HDF5's own lock guards it, so all of these are to be
 * called from independent_exclusively. */
#ifndef H5BOOST_PRELOAD_VIRTUAL_INTERNAL_H
#define H5BOOST_PRELOAD_VIRTUAL_INTERNAL_H

#include "base/arena.h"
#include "base/map.h"
#include "h5boost/preload/virtual/virtual.h"

struct mapping {
    hid_t virtual_space, source_space;
    const char *file_name, *name;
    hid_t source; /* which others may share: 0 until a read needs it, or negative for none */
};

struct virtual_dataset {
    struct shape shape;
    struct mapping *mappings;
    uint64_t *corners; /* the first and then the last of each mapping */
    size_t count;
    bool is_fruitless; /* its first source could not gain */

    /* private */
    hid_t id;
    struct arena names;
    struct map sources; /* from a hash of their names to their ids */
    struct virtual_dataset *next;
};

/* NULL unless it has been examined. */
struct virtual_dataset *mappings_find(const struct read *read);

/* NULL if none of its reads can be served. */
struct virtual_dataset *mappings_examine(const struct read *read);

/* Gives the mapping its source, or is false. */
bool mappings_open(const struct read *read, struct virtual_dataset *dataset, size_t number);

void mappings_drop(const struct hdf5_library *library, struct virtual_dataset *dataset);

/* The source that HDF5 has open under those names, for the caller to close; or a negative id. */
hid_t source_open(const struct read *read, const char *file_name, const char *name);

/* Whether HDF5 looks for the dataset's sources only where source_open does. */
bool source_is_findable(const struct read *read);

#endif

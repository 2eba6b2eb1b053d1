/* Where the elements of a virtual dataset come from. */
#ifndef DATASET_VIRTUAL_H
#define DATASET_VIRTUAL_H

#include "hdf5/h5.h"

/* A regular hyperslab. A count or a block may be H5S_UNLIMITED. */
struct slab {
    unsigned rank; /* 0 for all of a dataset */
    hsize_t start[MAX_RANK], stride[MAX_RANK], count[MAX_RANK], block[MAX_RANK];
};

/* One source. Where its names are a pattern for a series, this is the first of them. */
struct virtual_mapping {
    const char *file, *name;                 /* "." is the virtual dataset's own file */
    const char *file_pattern, *name_pattern; /* as they are stored */
    bool is_series;
    struct slab here, in_source;
    uint64_t series_length; /* 1 for plain names */
};

/* `creation` is the creation list of a virtual dataset of that shape. Gives 1 with one of its
 * mappings, whose texts are in the current arena; 0 if that one is not regular; or -1. */
int virtual_mapping_get(hid_t creation, const struct shape *shape, size_t which,
                        struct virtual_mapping *mapping);

/* Only its names, for any mapping. */
int virtual_mapping_names(hid_t creation, size_t which, struct virtual_mapping *mapping);

/* In a stored name, %b stands for the number in a series, and %% for %. These give, in the current
 * arena, the name with that number, and how a plain name is stored. */
const char *virtual_name_in_series(const char *stored, uint64_t number);
const char *virtual_name_stored(const char *name);
bool virtual_names_series(const char *stored);

/* Gives another list all the mappings of that one, with these stored names for their files. */
int virtual_mappings_copy(hid_t creation, const char *const *files, hid_t other);

/* The path of the source's file, in the current arena: beside the virtual dataset's if it is there.
 */
const char *virtual_source_path(const struct virtual_mapping *mapping, const char *virtual_path);

#endif

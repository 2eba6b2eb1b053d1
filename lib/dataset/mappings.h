/* Where the elements of a virtual dataset come from. HDF5 is asked through the table of calls. */
#ifndef DATASET_MAPPINGS_H
#define DATASET_MAPPINGS_H

#include "base/packing.h"
#include "dataset/dataset.h"
#include "hdf5/calls.h"

#define MOST_MAPPINGS 4096 /* that are read of one dataset */

/* A regular hyperslab. A count or a block may be unlimited, which is UINT64_MAX. */
struct slab {
    unsigned rank; /* 0 for all of a dataset */
    uint64_t start[MAX_RANK], stride[MAX_RANK], count[MAX_RANK], block[MAX_RANK];
};

/* Gives 1, 0 if the space's selection is not regular, or -1. */
int slab_read(const struct hdf5_calls *calls, hid_t space, struct slab *slab);

/* One source. Where its names are a pattern for a series, this is the first of them. */
struct virtual_mapping {
    const char *file, *name;                 /* "." is the virtual dataset's own file */
    const char *file_pattern, *name_pattern; /* as they are stored */
    bool is_series;

    bool is_regular; /* otherwise the slabs are not set */
    struct slab here, in_source;
    uint64_t series_length; /* 1 for plain names */
};

struct virtual_mappings {
    struct virtual_mapping *items;
    size_t count, all; /* that were read, and that it has */
};

/* `creation` is the creation list of a virtual dataset of that shape. Into the current arena. */
int virtual_mappings_read(const struct hdf5_calls *calls, hid_t creation, const struct shape *shape,
                          struct virtual_mappings *mappings);

/* Only the names of one. */
int virtual_mapping_names(const struct hdf5_calls *calls, hid_t creation, size_t which,
                          struct virtual_mapping *mapping);

void virtual_mappings_pack(struct packer *packer, const struct virtual_mappings *mappings);
int virtual_mappings_unpack(struct cursor *cursor, struct arena *arena,
                            struct virtual_mappings *mappings);

/* In a stored name, %b stands for the number in a series, and %% for %. These give, in the current
 * arena, the name with that number, and how a plain name is stored. */
const char *virtual_name_in_series(const char *stored, uint64_t number);
const char *virtual_name_stored(const char *name);
bool virtual_names_series(const char *stored);

/* The path of a source's file, in the current arena: beside the virtual dataset's if it is there.
 */
const char *virtual_source_path(const char *file, const char *virtual_path);

/* The lengths of what a regular mapping fills of a virtual dataset. */
struct shape mapping_part(const struct virtual_mapping *mapping, const struct shape *virtual_shape);

/* A source, with only its file, path and name, in the current arena. */
struct dataset virtual_source_of(const struct virtual_mapping *mapping,
                                 const struct dataset *virtual);

#endif

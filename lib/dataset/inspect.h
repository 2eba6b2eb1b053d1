/* The one inspector: what HDF5 can tell of an open dataset without touching its data or its cache.
 * On a sound dataset none of its questions fails, so a profiled program sees no error of ours. */
#ifndef DATASET_INSPECT_H
#define DATASET_INSPECT_H

#include "dataset/dataset.h"
#include "hdf5/calls.h"

#define MAX_TYPE_DEPTH 64
#define MAX_FILTER_PARAMETERS 256 /* HDF5 hands out no more */

/* The parts that not every caller can afford. */
enum {
    /* The user's fill value, and the fill settings of contiguous data, which take longer than all
     * the rest. HDF5 does not check a stored value's size, and in a damaged file reads past it, so
     * never ask this inside another program. */
    INSPECT_FILL_VALUE = 1,

    /* The chunk index, which only HDF5's own file format has. */
    INSPECT_INDEX = 2,

    /* Asking a virtual dataset for its extent opens its sources and may enlarge it, under a program
     * that has sized its buffer already. This takes the extent that it last had. */
    INSPECT_LEAVING_EXTENT = 4,

    INSPECT_ALL = INSPECT_FILL_VALUE | INSPECT_INDEX,
};

/* Fills in all but where the dataset is: its file, path, name and framework stay as they are.
 * Filters and the fill value go into the arena. After a failure, what was not reached is as in
 * dataset_plain. */
int inspect_dataset(const struct hdf5_calls *calls, hid_t id, unsigned parts, struct arena *arena,
                    struct dataset *dataset);

/* The same, but quicker, for a dataset that has just been created with the list `creation`,
 * which may be H5P_DEFAULT. A contiguous one's fill settings are then those that were asked for. */
int inspect_new_dataset(const struct hdf5_calls *calls, hid_t id, hid_t creation, unsigned parts,
                        struct arena *arena, struct dataset *dataset);

/* Only the shape, the maximum shape and null_space, as after a resize. */
int inspect_extent(const struct hdf5_calls *calls, hid_t id, struct dataset *dataset);

/* Whether it is contiguous and has its place in this file, which is far cheaper to ask than its
 * layout. */
bool inspect_has_offset(const struct hdf5_calls *calls, hid_t id);

/* A datatype, and the bytes that one element takes in a file. */
int inspect_type(const struct hdf5_calls *calls, hid_t id, struct datatype *type,
                 uint64_t *stored_bytes);

/* The chunk cache that an open dataset has. */
int inspect_cache(const struct hdf5_calls *calls, hid_t id, struct cache *cache);

#endif

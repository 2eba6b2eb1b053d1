/* What the stage's parts share. */
#ifndef H5BOOST_PRELOAD_VIRTUAL_INTERNAL_H
#define H5BOOST_PRELOAD_VIRTUAL_INTERNAL_H

#include "base/arena.h"
#include "base/map.h"
#include "dataset/dataset.h"
#include "h5boost/preload/virtual/virtual.h"

/* Selections that are evenly spaced along each axis. HDF5's public call that would project any
 * selection corrupts its memory. */

/* Along one axis. */
struct steps {
    uint64_t first, step, count;
};

struct lattice {
    unsigned rank;
    struct steps *axes;
};

/* False for one that has blocks. */
bool steps_of(const struct axis *axis, struct steps *steps);

/* Its axes are in the arena. False for any other selection. */
bool lattice_of(const struct selection *selection, struct arena *arena, struct lattice *lattice);

/* The indices that both have, by their places among each one's own. False if there are none. */
bool steps_intersect(struct steps a, struct steps b, struct steps *in_a, struct steps *in_b);

/* Whether the two have the same shape, but for axes of length 1. */
bool lattices_match(struct lattice a, struct lattice b);

/* Selects in the space the elements of `target` that are at those places of a matching lattice.
 * `operation` is as for H5Sselect_hyperslab. */
int lattice_select(const struct hdf5_library *library, hid_t space, int operation,
                   struct lattice target, struct lattice matching, const struct steps *places);

/* What is known of each open virtual dataset. HDF5's own lock guards it, so all that follows is to
 * be called from independent_exclusively. */

struct mapping {
    struct lattice in_virtual;
    struct lattice in_source; /* for all of the source, it has no axes until that is open */
    const char *file_name, *name;
    hid_t source; /* which others may share: 0 until a read needs it, or negative for none */
};

struct virtual_dataset {
    struct shape shape;
    struct mapping *mappings;
    size_t count;
    enum fill_value fill_kind;
    const void *fill_value; /* in its own type; NULL for zeros */
    bool is_fruitless;      /* its first source could not gain */

    /* private */
    hid_t id;
    uint64_t place_key;
    struct arena arena;
    struct map sources; /* from a hash of their names to their ids */
    struct virtual_dataset *next;
};

/* NULL unless it has been examined. */
struct virtual_dataset *mappings_find(const struct read *read);

/* NULL if this read is not to be served; or, if that is final, any of the id's. */
struct virtual_dataset *mappings_examine(const struct read *read, bool *is_final);

void mappings_drop(const struct hdf5_library *library, struct virtual_dataset *dataset);

/* Gives the mapping its source, or is false. */
bool source_open(const struct read *read, struct virtual_dataset *dataset, struct mapping *mapping);
void source_close(const struct hdf5_library *library, hid_t source);

/* Whether HDF5 looks for the dataset's sources only where source_open does. */
bool source_is_findable(const struct read *read);

#endif

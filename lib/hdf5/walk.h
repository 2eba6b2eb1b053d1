/* A walk over all the objects of a file. */
#ifndef HDF5_WALK_H
#define HDF5_WALK_H

#include "hdf5/h5.h"

#define MAX_GROUP_DEPTH 1000

/* A caller embeds this as its first member. */
struct walk {
    /* Is given each object once, however many hard links it has. An object or a group's listing
     * that cannot be read comes as a negative id with the failure recorded: clear it and return 0
     * to go on. The path, and text that is made meanwhile, last only until it returns. */
    int (*visit)(struct walk *walk, const char *path, hid_t object);

    size_t visited, found; /* objects so far */
    uint64_t other_links;  /* soft and external ones, which are not followed */
    bool is_listing;       /* what is read now is for the walk itself, and not for a visit */
};

int input_walk(hid_t file, struct walk *walk);

#endif

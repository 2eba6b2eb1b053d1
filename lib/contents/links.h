/* The links of groups. */
#ifndef CONTENTS_LINKS_H
#define CONTENTS_LINKS_H

#include "base/arena.h"
#include "hdf5/h5.h"

struct link {
    const char *name;
    H5L_type_t type;
    H5T_cset_t encoding;
    uint64_t address;        /* of a hard link's object; UNKNOWN for any other */
    const char *file, *path; /* of an external link; a soft one has only the path */
};

/* A zeroed one is empty. Its owner frees the items. */
struct links {
    struct link *items;
    size_t count, capacity;
};

/* Adds a group's: in creation order if it has one, else by name. Their texts go into the arena. */
int links_add_all(struct links *links, hid_t group, struct arena *arena);

/* Gives 1 with the group's link of that name, whose texts are in the current arena; 0 if it has
 * none; or -1. */
int link_find(hid_t group, const char *name, struct link *link);

#endif

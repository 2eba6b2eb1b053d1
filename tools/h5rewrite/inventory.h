/* All the objects and links of a file. Two files of one structure have them in the same order. */
#ifndef H5REWRITE_INVENTORY_H
#define H5REWRITE_INVENTORY_H

#include "base/arena.h"
#include "base/map.h"
#include "dataset/h5.h"

#define NO_OBJECT SIZE_MAX

struct link {
    const char *name;
    H5L_type_t type;
    H5T_cset_t encoding;
    size_t object;           /* of a hard link */
    const char *file, *path; /* of an external link; a soft one has only the path */
};

struct object {
    H5I_type_t type;
    uint64_t address;
    const char *path; /* the first by which it was found */
    unsigned depth;
    size_t first_link, link_count; /* of a group: in creation order if it has one, else by name */
};

/* A zeroed one is empty. The root is the first object, and each other comes after a group that
 * links to it. */
struct inventory {
    hid_t file;
    struct object *objects;
    size_t count;
    struct link *links;
    size_t link_count;
    uint64_t cache_bytes; /* of the metadata cache that suits the file, and that it is left with */

    /* private */
    size_t capacity, link_capacity;
    struct map indexes; /* from an address to an object's index plus one */
    struct arena arena;
};

/* The file stays the caller's. inventory_free is due even after a failure. */
int inventory_take(struct inventory *inventory, hid_t file);

/* Adds a committed type that no link leads to. */
int inventory_add_unnamed_type(struct inventory *inventory, uint64_t address);

/* The index of the object at that address, or NO_OBJECT. */
size_t inventory_find(const struct inventory *inventory, uint64_t address);

/* A negative id after a failure. */
hid_t inventory_open(const struct inventory *inventory, size_t object);

/* The path of one of a group's links, in the current arena. */
const char *link_path(const struct object *group, const struct link *link);

void inventory_free(struct inventory *inventory);

#endif

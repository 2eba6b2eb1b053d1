/* All that a reader can reach in a file.
 *
 * That is more than links lead to. Julia's JLD2 keeps nested values in objects that only a
 * reference leads to, and a committed type lasts while something has it. But HDF5 does not wipe
 * what is deleted, so a reference may also lead to the remains of an object. Those are told apart
 * only if they cannot be read, or if a linked object has taken some of their space. */
#ifndef CONTENTS_INVENTORY_H
#define CONTENTS_INVENTORY_H

#include "base/arena.h"
#include "base/names.h"
#include "rewrite/schedule.h"

#define NO_OBJECT SIZE_MAX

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

struct object {
    H5I_type_t type;
    uint64_t address;
    const char *path; /* the first by which it was found */
    unsigned depth;
    bool has_attributes;
    bool may_refer;                /* its type or an attribute's is committed, or has references */
    size_t first_link, link_count; /* of a group */
};

/* A zeroed one is empty. The root is the first object. */
struct inventory {
    hid_t file;
    struct object *objects;
    size_t count;
    size_t linked_count; /* of the first objects, which links lead to from the root */
    struct links links;
    uint64_t cache_bytes; /* of the metadata cache that suits the file, and that it is left with */

    /* These come from inventory_follow_references. */
    struct map remains;      /* a set of the addresses that lead to no object */
    struct names unreadable; /* the names of those that may have been live ones */
    struct names dropped;
    struct names foreign_files; /* that references of HDF5 1.12 name */
    bool lacks_plugin;          /* and so some references could not be read */

    /* private */
    size_t capacity;
    struct map indexes; /* from an address to an object's index plus one */
    struct arena arena;
};

/* Sees each linked dataset while the inventory has it open, which may spare it another opening. */
struct dataset_watcher {
    int (*see)(void *context, size_t object, hid_t id);
    void *context;
};

/* Takes what links lead to. The file stays the caller's, and `watcher` may be NULL. inventory_free
 * is due even after a failure. */
int inventory_take(struct inventory *inventory, hid_t file, const struct dataset_watcher *watcher);

/* Adds the rest. Unless `decoding` is NULL, an unlinked dataset counts only if its chunks decode.
 * With `drops`, all unlinked objects but the types in use are taken for remains. */
int inventory_follow_references(struct inventory *inventory, const struct resources *decoding,
                                bool drops);

/* For that: the first adds an object with all that its links lead to, and the second takes back the
 * objects from that index on. */
int inventory_add_unlinked(struct inventory *inventory, uint64_t address);
void inventory_take_back(struct inventory *inventory, size_t first);

/* The index of the object at that address, or NO_OBJECT. */
size_t inventory_find(const struct inventory *inventory, uint64_t address);

/* A negative id after a failure. */
hid_t inventory_open(const struct inventory *inventory, size_t object);

/* An access list for a dataset with no chunk cache, which stays open; or a negative id. */
hid_t uncached_access(void);

/* Inspects an open one as the next does. */
int inspect_opened(hid_t id, struct dataset *dataset);

/* Opens a dataset with a chunk cache of that size, and inspects it into the current arena. Gives a
 * negative id after a failure. */
hid_t open_inspected(hid_t file, uint64_t address, uint64_t cache_bytes, struct dataset *dataset);

/* In the current arena: the path of an object that has no link, and that of a group's link. */
const char *unlinked_name(uint64_t address);
const char *link_path(const struct object *group, const struct link *link);

void inventory_free(struct inventory *inventory);

#endif

/* The copy's groups, committed types, datasets and links, with no data or attributes yet. */
#ifndef H5REWRITE_STRUCTURE_H
#define H5REWRITE_STRUCTURE_H

#include "survey.h"

/* A copy while it is being written. Start with a zeroed one that has the first two. */
struct copy {
    struct survey *survey;
    hid_t file;
    uint64_t lost_references; /* whose objects had been deleted, and that are now null */

    /* private */
    struct map addresses; /* from an object's index in the inventory to its address here */
    struct map types;     /* from the same to a committed type's id */
    H5F_libver_t version; /* in which objects are being created */
};

int structure_create(struct copy *copy);

/* Where an object of the inventory is. */
uint64_t copy_address(const struct copy *copy, size_t object);

/* The type to create something with that had `type`: the copy's own, if that is committed. The
 * caller closes it; it is negative after a failure. This may add a type to the inventory. */
hid_t copy_type(struct copy *copy, hid_t type);

/* Closes the committed types. The addresses stay until structure_free. */
int structure_close(struct copy *copy);
void structure_free(struct copy *copy);

#endif

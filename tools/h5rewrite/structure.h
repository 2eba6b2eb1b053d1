/* The copy's groups, committed types, datasets and links, with no data or attributes yet. */
#ifndef H5REWRITE_STRUCTURE_H
#define H5REWRITE_STRUCTURE_H

#include "survey.h"

/* A copy while it is being written. Start with a zeroed one that has the first two. */
struct copy {
    struct survey *survey;
    hid_t file;
    uint64_t lost_references; /* whose objects had been deleted, and that are now null */

    /* private: by an object's index in the inventory */
    struct map addresses;
    struct map awaiting_link; /* 1 for one that lasts only by a count of our own */
    unsigned depth;           /* of datasets that wait for what their fill value refers to */
    H5F_libver_t version;     /* in which objects are being created */
};

int structure_create(struct copy *copy);

/* Where an object of the inventory is; 0 until it has been created. */
uint64_t copy_address(const struct copy *copy, size_t object);

/* Creates it ahead of its link, unless it is there. */
int copy_provide(struct copy *copy, size_t object);

/* The type to create something with that had `type`: the copy's own, if that is committed. The
 * caller closes it; it is negative after a failure. */
hid_t copy_type(struct copy *copy, hid_t type);

void structure_free(struct copy *copy);

#endif

/* A walk through two files in step, as a reader would go: from two objects that should be alike to
 * those that their links, references and types lead to. It owes nothing to the inventory by which
 * the copy was made, and so finds what that has missed. */
#ifndef H5REWRITE_COMPARISON_H
#define H5REWRITE_COMPARISON_H

#include "base/map.h"
#include "hdf5/h5.h"

struct compared_file {
    hid_t id;
    const char *place; /* the path by which a reader opens it, and from which its names lead on */
};

/* Addresses. */
struct object_pair {
    uint64_t original, copy;
};

/* Start with a zeroed one that has the first four. */
struct comparison {
    struct compared_file original, copy;
    struct leads *leads;       /* takes the names of what lies in other files */
    const struct map *remains; /* the addresses whose references may have become null; or NULL */

    size_t count; /* of the pairs so far */

    /* private */
    struct object_pair *pairs;
    size_t capacity, taken;
    struct map partners, copy_set;
};

/* Notes that a reader gets to both in the same way. Gives 1, 0 if either has another partner
 * already, or -1. */
int comparison_pair(struct comparison *comparison, uint64_t original, uint64_t copy);
bool comparison_has(const struct comparison *comparison, uint64_t original);

/* Takes the next pair that is still to be compared, if there is one. */
bool comparison_next(struct comparison *comparison, struct object_pair *pair);

void comparison_free(struct comparison *comparison);

/* Records that the copy differs in its `what`, and gives -1. */
int differs_in(const char *what);

#endif

/* The stretches of a file that objects are sure to take: their headers, and their raw data. */
#ifndef CONTENTS_EXTENTS_H
#define CONTENTS_EXTENTS_H

#include "contents/inventory.h"

/* A zeroed one is empty. Its owner frees the items. */
struct extents {
    struct extent *items;
    size_t count, capacity;
    uint64_t user_block_bytes;
};

/* Those of the linked objects, and all that lies past the end of the file. */
int extents_of_linked(struct extents *extents, const struct inventory *inventory);

/* Whether any of the object's lies in those: 1, 0 or -1. */
int extents_overlap(const struct extents *extents, const struct inventory *inventory,
                    size_t object);

#endif

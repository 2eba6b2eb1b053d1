/* The stretches of a file that objects are sure to take: their headers, indexes and raw data. */
#ifndef CONTENTS_EXTENTS_H
#define CONTENTS_EXTENTS_H

#include "contents/inventory.h"

/* A zeroed one is empty. */
struct extents {
    struct extent *items;
    size_t count, capacity;
    uint64_t user_block_bytes;
    struct map owners; /* from the start of an unlinked object's structure to that object */
};

/* Those of the linked objects and the superblock, and all that lies past the end of the file. */
int extents_of_linked(struct extents *extents, const struct inventory *inventory);

bool extents_have(const struct extents *extents, uint64_t address);

/* Whether any of an unlinked object's lies in those: 1, 0 or -1. It fails if the object shares a
 * piece of its header or index with another in the inventory. One of the two has been deleted, and
 * HDF5 cannot have both in its cache. */
int extents_overlap(struct extents *extents, const struct inventory *inventory, size_t object);

void extents_free(struct extents *extents);

#endif

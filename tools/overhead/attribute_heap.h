/* The variable-length values of a file's attributes. */
#ifndef OVERHEAD_ATTRIBUTE_HEAP_H
#define OVERHEAD_ATTRIBUTE_HEAP_H

#include "space/heap.h"

/* The addresses of the objects that have attributes, the shallowest first. A zeroed one is empty.
 */
struct attribute_owners {
    uint64_t *addresses;
    size_t count, capacity;
};

int attribute_owners_add(struct attribute_owners *owners, uint64_t address);

/* Adds their values to `heap`: those of the first thousand, and of about as many of the rest. */
int attribute_owners_measure(const struct attribute_owners *owners, hid_t file,
                             struct heap_footprint *heap);

void attribute_owners_free(struct attribute_owners *owners);

#endif

/* Elements in memory that may hold references and variable-length values. */
#ifndef H5REWRITE_ELEMENTS_H
#define H5REWRITE_ELEMENTS_H

#include "dataset/value_plan.h"
#include "structure.h"

/* Turns references to the original's objects into references to the copy's. */
int elements_map_references(struct copy *copy, const struct value_plan *plan, void *elements,
                            size_t count);

/* Frees what HDF5 holds for their references. */
int elements_release_references(const struct value_plan *plan, void *elements, size_t count);

/* Whether it has any reference that is not null. */
bool element_refers(const struct value_plan *plan, void *element);

/* The inventories of an original and of its copy, in which an object has the same index. */
struct inventory_pair {
    const struct inventory *original, *copy;
};

/* Whether they have the same values, and references to the same things: 1, 0 or -1. */
int elements_equal(const struct inventory_pair *files, const struct value_plan *plan,
                   const void *original, const void *copied, size_t count);

#endif

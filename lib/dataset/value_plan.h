/* Where the variable-length values and the references of a type lie in memory. */
#ifndef DATASET_VALUE_PLAN_H
#define DATASET_VALUE_PLAN_H

#include "hdf5/references.h"

struct value_plan {
    H5T_class_t type_class;
    bool has_values; /* in the file's heap */
    bool has_references;
    enum reference_kind reference_kind; /* of a reference */
    size_t offset;                      /* within a compound */
    uint64_t bytes, stored_bytes;       /* of one, in memory and in the file */

    /* The first member, or the type of the items; NULL if it has neither values nor references. */
    const struct value_plan *inner;
    const struct value_plan *next; /* member */
};

/* In the current arena. Gives 1; 0 if the type has references whose share of the heap cannot be
 * told; or -1. */
int value_plan_make(hid_t type, const struct value_plan **plan);

/* Of an element in memory, which need not be aligned. */
hvl_t sequence_at(const void *at);
const char *string_at(const void *at);

typedef int (*reference_visitor)(void *context, enum reference_kind kind, void *reference);

/* Calls `each` for the references in so many elements, until it fails. */
int each_reference(const struct value_plan *plan, void *elements, size_t count,
                   reference_visitor each, void *context);

/* Frees what HDF5 holds for them. */
int release_references(const struct value_plan *plan, void *elements, size_t count);

#endif

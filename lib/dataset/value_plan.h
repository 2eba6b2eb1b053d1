/* Where the variable-length values and the references of a type lie in memory. */
#ifndef DATASET_VALUE_PLAN_H
#define DATASET_VALUE_PLAN_H

#include "dataset/references.h"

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

#endif

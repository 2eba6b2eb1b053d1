/* Elements in memory that may hold references and variable-length values. */
#ifndef H5REWRITE_ELEMENTS_H
#define H5REWRITE_ELEMENTS_H

#include "comparison.h"
#include "dataset/value_plan.h"
#include "structure.h"

/* Turns references to the original's objects into references to the copy's, which are created if
 * need be. */
int elements_map_references(struct copy *copy, const struct value_plan *plan, void *elements,
                            size_t count);

/* Whether they have the same values, and references that lead alike: 1, 0 or -1. The objects that
 * those lead to are paired in the comparison. */
int elements_equal(struct comparison *comparison, const struct value_plan *plan,
                   const void *original, const void *copied, size_t count);

#endif

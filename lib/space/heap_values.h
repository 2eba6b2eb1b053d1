/* What the variable-length values in a buffer of elements take in a file's heap. */
#ifndef SPACE_HEAP_VALUES_H
#define SPACE_HEAP_VALUES_H

#include "dataset/value_plan.h"
#include "space/footprint.h"

/* The size of an item in the file, if an element is a string or a sequence of items that have no
 * values of their own; or else 0. */
uint64_t value_plan_item_bytes(const struct value_plan *plan);

/* Adds one value of that size. */
void heap_count_value(uint64_t bytes, struct heap_footprint *heap);

/* Adds so many elements. */
void value_plan_count(const struct value_plan *plan, const void *elements, size_t count,
                      struct heap_footprint *heap);

#endif

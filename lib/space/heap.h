/* Measuring the variable-length values of datasets and attributes, which has to read them. */
#ifndef SPACE_HEAP_H
#define SPACE_HEAP_H

#include "dataset/value_plan.h"
#include "hdf5/h5.h"
#include "space/footprint.h"

/* What may be read of one dataset, and of one file's datasets. Once a file's budget is spent, each
 * further dataset has only eight elements read. */
#define MOST_HEAP_SAMPLE_ELEMENTS 65536
#define MOST_HEAP_SAMPLE_BYTES (16 * MIB)

struct heap_budget {
    uint64_t elements, bytes;
    uint64_t lengths; /* of elements whose values need not be read */
};

#define FILE_HEAP_BUDGET                                                                           \
    ((struct heap_budget){.elements = MIB, .bytes = 256 * MIB, .lengths = 16 * MIB})

/* What cannot be read or sized sets `is_unknown`, and is no failure. */
int heap_measure_dataset(hid_t id, const struct dataset *dataset, struct heap_budget *budget,
                         struct heap_footprint *heap);
int heap_measure_attributes(hid_t object, struct heap_footprint *heap);

/* About one value's room is left at the end of each of the heap's collections. */
void heap_doubt_collection_ends(struct heap_footprint *heap);

/* Adds `part` so many times over. */
void heap_footprint_add(struct heap_footprint *sum, const struct heap_footprint *part,
                        double times);

/* The size of an item in the file, if an element is a string or a sequence of items that have no
 * values of their own; or else 0. */
uint64_t value_plan_item_bytes(const struct value_plan *plan);

/* Adds so many elements. */
void value_plan_count(const struct value_plan *plan, const void *elements, size_t count,
                      struct heap_footprint *heap);

/* Measures all of a dataset by the lengths that its elements hold, without reading the values: a
 * sample would miss a few long ones among many. It is for a dataset whose elements are sequences of
 * items of that size in the file. Gives 1; 0 if they cannot be read that way; or -1. Not for
 * several threads. */
int heap_count_lengths(hid_t id, const struct layout *layout, uint64_t item_bytes,
                       struct heap_footprint *heap);

#endif

/* Measuring all of a dataset's strings or sequences by the lengths that its elements hold, without
 * reading the values. A sample would miss a few long ones among many. */
#ifndef SPACE_HEAP_LENGTHS_H
#define SPACE_HEAP_LENGTHS_H

#include "hdf5/h5.h"
#include "space/footprint.h"

/* For a dataset whose elements are sequences of items of that size in the file. Gives 1; 0 if they
 * cannot be read that way; or -1. Not for several threads. */
int heap_count_lengths(hid_t id, const struct layout *layout, uint64_t item_bytes,
                       struct heap_footprint *heap);

#endif

/* All of a file's variable-length values, read one by one. A sample can miss a few very long ones,
 * which would then pass for free space. */
#ifndef OVERHEAD_WHOLE_HEAP_H
#define OVERHEAD_WHOLE_HEAP_H

#include "contents/inventory.h"
#include "space/footprint.h"

/* What cannot be read sets `is_unknown`, and is no failure. */
int whole_heap_measure(const struct inventory *inventory, struct heap_footprint *heap);

#endif

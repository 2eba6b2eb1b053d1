/* The dataset of a region reference, read from the file's heap. HDF5 tells it only by opening it.
 */
#ifndef DATASET_REGION_HEAP_H
#define DATASET_REGION_HEAP_H

#include "hdf5/h5.h"

/* `file` has our driver. Sets the address, or UNKNOWN if the heap has nothing there. It keeps the
 * last collection that it read, so it is for one thread. */
int region_heap_address(hid_t file, const void *reference, uint64_t *address);

#endif

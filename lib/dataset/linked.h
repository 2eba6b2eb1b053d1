/* The inspector's calls into the HDF5 that a tool is linked with. */
#ifndef DATASET_LINKED_H
#define DATASET_LINKED_H

#include "dataset/inspect.h"

extern const struct hdf5_calls linked_hdf5;

#endif

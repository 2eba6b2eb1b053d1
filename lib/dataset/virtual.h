/* Making a virtual dataset like another. */
#ifndef DATASET_VIRTUAL_H
#define DATASET_VIRTUAL_H

#include "dataset/mappings.h"
#include "hdf5/h5.h"

/* Gives another list all the mappings of that one, with these stored names for their files. */
int virtual_mappings_copy(hid_t creation, const char *const *files, hid_t other);

#endif

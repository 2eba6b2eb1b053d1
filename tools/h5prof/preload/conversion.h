/* Whether HDF5 converts between a dataset's type and the one in memory, and how slowly. */
#ifndef H5PROF_PRELOAD_CONVERSION_H
#define H5PROF_PRELOAD_CONVERSION_H

#include "open_dataset.h"

/* Makes this the dataset's memory type, and sets what follows from it. It asks HDF5, and takes the
 * ledger's lock itself. h5py makes a new id for most reads, so this has to stay cheap. */
void conversion_study(struct open_dataset *dataset, hid_t id, hid_t memory_type);

#endif

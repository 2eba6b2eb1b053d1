/* What is known of each dataset id that has been read. These take the lock themselves.
 *
 * HDF5 never gives an id out twice until H5close, so closes need not be watched. */
#ifndef H5BOOST_PRELOAD_DATASETS_H
#define H5BOOST_PRELOAD_DATASETS_H

#include "preload/library.h"
#include "served_dataset.h"

/* Studies the id if it is new. Release the verdict's dataset, if it has one. */
struct verdict datasets_use(struct hdf5_library *library, hid_t id);

/* `outcome` is that of the read. */
void datasets_release(struct served_dataset *dataset, enum reason outcome);

/* All of that library's ids are new from now on. errno is kept. */
void datasets_forget(const struct hdf5_library *library);

#endif

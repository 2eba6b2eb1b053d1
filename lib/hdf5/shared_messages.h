/* A file can keep one instance of each type, fill value and pipeline for all its datasets
 * (H5Pset_shared_mesg_index). What HDF5 gives of such a dataset still says where that instance is,
 * and a dataset that is made from it in another file can come out damaged. These forget where. */
#ifndef HDF5_SHARED_MESSAGES_H
#define HDF5_SHARED_MESSAGES_H

#include "hdf5/h5.h"

/* A new type, like one that is not committed. */
hid_t h5_unshared_type(hid_t type);

/* Its creation list, without the filters and any fill value of the user's. */
hid_t h5_unshared_creation(hid_t dataset);

#endif

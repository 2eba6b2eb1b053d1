/* --verify: HDF5 does the read too. */
#ifndef H5BOOST_PRELOAD_VERIFY_H
#define H5BOOST_PRELOAD_VERIFY_H

#include "gather.h"

/* As gather, but the buffer is left with HDF5's bytes. If ours differ, it says where and ends the
 * process. */
int verify_gathering(struct gathering *gathering);

#endif

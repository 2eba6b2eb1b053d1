/* Whether reads of an open dataset can be served. */
#ifndef H5BOOST_PRELOAD_STUDY_H
#define H5BOOST_PRELOAD_STUDY_H

#include "preload/library.h"
#include "served_dataset.h"

/* A dataset in the verdict is new, and has one user. No id of ours stays open. */
struct verdict study_dataset(struct hdf5_library *library, hid_t id);

#endif

/* Whether reads of an open dataset can be served. */
#ifndef H5BOOST_PRELOAD_STUDY_H
#define H5BOOST_PRELOAD_STUDY_H

#include "read.h"
#include "served_dataset.h"

/* A dataset in the verdict is new, and has one user. No id of ours stays open. */
struct verdict study_dataset(const struct read *read);

#endif

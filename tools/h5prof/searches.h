/* The time of the HDF5 functions that search. */
#ifndef H5PROF_SEARCHES_H
#define H5PROF_SEARCHES_H

#include "advice/evidence.h"
#include "h5prof/merge/merge.h"

/* Of the kind that took longest. */
struct searches searches_of(const struct profile *profile);

#endif

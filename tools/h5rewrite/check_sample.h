/* The part of the check that does not rest on our own coder: some boxes of a dataset and of its
 * copy, read through H5Dread. */
#ifndef H5REWRITE_CHECK_SAMPLE_H
#define H5REWRITE_CHECK_SAMPLE_H

#include "dataset_pair.h"

/* Takes the first and last elements, a box on the far edge of each axis, and as
 * many more as are quick to decode. Does nothing where HDF5 lacks a filter. */
int check_sample(const struct dataset_pair *pair, uint64_t seed);

#endif

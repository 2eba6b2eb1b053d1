/* What a dataset's attributes mean for the values that its readers get. */
#ifndef H5PROF_ATTRIBUTES_H
#define H5PROF_ATTRIBUTES_H

#include "hdf5/h5.h"

/* Gives 1 if netCDF4-python would scale, round or mask its values in a way that writing them back
 * does not undo; 0 if not; or -1. */
int attributes_recode_values(hid_t dataset);

/* Of the names of them all, and the values of those that are numbers or text. */
int attributes_hash(hid_t dataset, uint64_t *hash);

#endif

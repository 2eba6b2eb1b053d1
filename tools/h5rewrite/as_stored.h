/* Copying and comparing chunks as they are stored, which needs no filter. */
#ifndef H5REWRITE_AS_STORED_H
#define H5REWRITE_AS_STORED_H

#include "dataset_pair.h"
#include "rewrite/crew.h"

/* HDF5 gives its own filters the parameters that it sees fit, and other writers may have chosen
 * others. Nor does it hand out a short chunk that has no filter. */
bool can_copy_as_stored(const struct dataset_pair *pair);

int copy_as_stored(const struct dataset_pair *pair, progress_listener listener);

/* Fails at a difference. `listener` may be NULL. */
int compare_as_stored(const struct dataset_pair *pair, progress_listener listener);

#endif

/* Copying and comparing chunks as they are stored, which needs no filter. */
#ifndef H5REWRITE_AS_STORED_H
#define H5REWRITE_AS_STORED_H

#include "dataset_pair.h"
#include "rewrite/crew.h"

int copy_as_stored(const struct dataset_pair *pair, progress_listener listener);

/* Fails at a difference. */
int compare_as_stored(const struct dataset_pair *pair, progress_listener listener);

#endif

/* Copying and comparing through H5Dread: for data that has no chunks to move as they are, and for
 * types that hold addresses in the file. */
#ifndef H5REWRITE_BY_VALUE_H
#define H5REWRITE_BY_VALUE_H

#include "dataset_pair.h"
#include "elements.h"
#include "rewrite/crew.h"

int copy_by_value(struct copy *copy, const struct dataset_pair *pair, progress_listener listener);

/* These two fail at a difference. The first takes in all that is stored in the original. */
int compare_by_value(const struct inventory_pair *files, const struct dataset_pair *pair,
                     progress_listener listener);
int compare_box(const struct dataset_pair *pair, const struct box *box);

#endif

/* Copying and comparing through H5Dread: for data that has no chunks to move as they are, and for
 * types that hold addresses in the file. */
#ifndef H5REWRITE_BY_VALUE_H
#define H5REWRITE_BY_VALUE_H

#include "dataset_pair.h"
#include "elements.h"
#include "rewrite/crew.h"

int copy_by_value(struct copy *copy, const struct dataset_pair *pair, progress_listener listener);

/* These fail at a difference. The first takes in all that is stored in the original, and the last
 * is for a type with no references. */
int compare_by_value(struct comparison *comparison, const struct dataset_pair *pair,
                     progress_listener listener);
int compare_where_copy_is_stored(struct comparison *comparison, const struct dataset_pair *pair);
int compare_box(const struct dataset_pair *pair, const struct box *box);

#endif

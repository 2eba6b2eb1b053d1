/* Whether two datasets that this run did not write give a reader the same values. */
#ifndef H5REWRITE_OTHER_VALUES_H
#define H5REWRITE_OTHER_VALUES_H

#include "comparison.h"

/* Fails at a difference. */
int other_values_compare(struct comparison *comparison, struct object_pair objects);

#endif

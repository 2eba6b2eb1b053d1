/* Telling whether the program reads the same data from each of several files. */
#ifndef H5PROF_COPIES_H
#define H5PROF_COPIES_H

#include "dataset_groups.h"

/* Gives 1 if each member was read whole, and all are equal in every element and attribute, without
 * being all one value; 0 if not; or -1. */
int group_is_copies(const struct profile *profile, const struct dataset_groups *groups,
                    const struct dataset_group *group);

#endif

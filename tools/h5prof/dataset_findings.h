/* The findings about single datasets, from their counts and from the model. */
#ifndef H5PROF_DATASET_FINDINGS_H
#define H5PROF_DATASET_FINDINGS_H

#include "judge.h"

/* The model is run for the datasets that took longest, and for the leaders of the groups that did.
 */
#define MOST_MODELLED_DATASETS 8
#define MOST_MODELLED_GROUPS 4

struct dataset_choice {
    size_t *order; /* the indexes of all the datasets, those that took longest first */
    size_t modelled[MOST_MODELLED_DATASETS + MOST_MODELLED_GROUPS];
    size_t modelled_count;
};

/* Adds those whose accesses are needed to the judge's `traced`. The order is in the current arena.
 */
int dataset_findings_choose(struct judge *judge, struct dataset_choice *choice);

/* Once the trace is open. */
int dataset_findings_add(struct judge *judge, const struct dataset_choice *choice);

#endif

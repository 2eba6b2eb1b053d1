/* The profile's datasets as users count them: one for each file, name and layout, whatever its
 * caches. */
#ifndef H5PROF_DATASET_TOTALS_H
#define H5PROF_DATASET_TOTALS_H

#include "profile.h"

struct dataset_total {
    uint64_t ns;

    /* Numbers of the profile's datasets, from 1. */
    uint32_t longest;
    uint32_t first; /* private */
};

/* A zeroed one is empty. It points into the profile. */
struct dataset_totals {
    struct dataset_total *items; /* those that took longest first */
    size_t count;
    uint64_t unassigned_bytes; /* raw data that was moved for none of them in particular */

    /* private */
    const struct profile *profile;
    uint32_t *next; /* for each of the profile's datasets, the number of another in its total */
};

int dataset_totals_make(struct dataset_totals *totals, const struct profile *profile);

/* Adds one of them up. It is described as it was under the cache with which it took longest. `sum`
 * is a copy that needs no freeing, and the details point into the current arena. */
int dataset_totals_get(const struct dataset_totals *totals, size_t which,
                       struct profiled_dataset *sum, struct dataset_details *details);

void dataset_totals_free(struct dataset_totals *totals);

#endif

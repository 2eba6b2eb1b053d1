/* The profile's datasets as users count them: one for each file and name, whatever its caches. */
#ifndef H5PROF_DATASET_TOTALS_H
#define H5PROF_DATASET_TOTALS_H

#include "profile.h"

struct dataset_total {
    /* Described as it was under the cache with which it took longest. */
    const struct profiled_dataset *sum;

    /* private */
    size_t place;
    struct profiled_dataset *merged;
};

/* A zeroed one is empty. It points into the profile. */
struct dataset_totals {
    struct dataset_total *items; /* those that took longest first */
    size_t count;
    uint64_t unassigned_bytes; /* raw data that was moved for none of them in particular */

    /* private */
    struct arena arena;
};

int dataset_totals_make(struct dataset_totals *totals, const struct profile *profile);

void dataset_totals_free(struct dataset_totals *totals);

#endif

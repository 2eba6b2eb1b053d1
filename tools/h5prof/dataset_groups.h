/* The profile's datasets in groups that are alike in name, type and filters. */
#ifndef H5PROF_DATASET_GROUPS_H
#define H5PROF_DATASET_GROUPS_H

#include "advice/evidence.h"
#include "base/name_groups.h"
#include "h5prof/merge/merge.h"

struct dataset_group {
    size_t number;     /* that its datasets have as their `group` */
    size_t leader;     /* the index of the profile's dataset in it that took longest */
    uint64_t members;  /* counted as in dataset_totals.h */
    const char *label; /* NULL if it has only one */

    /* Summed. */
    struct usage usage;
    uint64_t dataset_bytes;
    uint64_t most_distinct_bytes; /* that were read or written */
    struct site_vote site;
    bool unwatched; /* some member's I/O */
};

/* A zeroed one is empty. It points into the profile. */
struct dataset_groups {
    struct dataset_group *items; /* by number */
    struct dataset_group **by_time;
    size_t count;
    struct name_groups names; /* with the same numbers */

    struct named_object *objects; /* private */
};

/* Also sets the fields that each of the profile's datasets has for this. */
int dataset_groups_make(struct dataset_groups *groups, struct profile *profile,
                        const struct dataset_totals *totals);

void dataset_groups_free(struct dataset_groups *groups);

#endif

/* A process that is forked starts with its parent's chunk caches. A trace says so by naming the
 * parent's records that filled each one: those from its open of the dataset to the fork. */
#ifndef H5PROF_INHERITANCES_H
#define H5PROF_INHERITANCES_H

#include "profile.h"

/* Some of one dataset's records in the trace, counted from 0. */
struct record_run {
    uint64_t first, count;
};

/* A zeroed one is empty. It lies in the arena that was current when it was listed. */
struct inheritances {
    struct inheritance *items;
    size_t count;
    size_t next; /* the first whose fork has not been passed */
};

int inheritances_list(struct inheritances *list, const struct profile *profile);

/* Call it for the processes in order, after each of their records. `sessions`
 * has, for each dataset, its records so far since it was last opened. */
void inheritances_pass(struct inheritances *list, size_t process, uint64_t records,
                       const struct record_run *sessions);

/* Empty if the parent's records are not known. */
struct record_run inheritances_find(const struct inheritances *list, const struct process *child,
                                    uint32_t dataset);

#endif

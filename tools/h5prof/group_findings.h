/* The findings about what the program does with a group of datasets as a whole. */
#ifndef H5PROF_GROUP_FINDINGS_H
#define H5PROF_GROUP_FINDINGS_H

#include "judge.h"

#define MOST_JUDGED_POOLS 16

/* One group, or several that one line of the program treats alike. */
struct group_pool {
    struct dataset_group sum; /* with the leader of the first */
    size_t groups;
    const struct dataset_group *first, *second;
    const char *copied_names; /* as in group_usage, if copies.h finds it to be copies; or NULL */
};

struct group_choice {
    struct group_pool pools[MOST_JUDGED_POOLS];
    size_t count;
};

/* Chooses those that take enough time, and adds their leaders to the judge's `traced`. */
int group_findings_choose(struct judge *judge, struct group_choice *choice);

/* Once the trace is open. */
int group_findings_add(struct judge *judge, const struct group_choice *choice);

#endif

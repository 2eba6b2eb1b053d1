/* A dataset, and what the command did with it. */
#ifndef H5PROF_PROFILED_DATASET_H
#define H5PROF_PROFILED_DATASET_H

#include "ledger.h"

#define COMMONEST_SELECTIONS 3

struct profiled_dataset {
    struct dataset dataset; /* at the largest extent with which a process left it */
    struct dataset_conditions conditions;
    struct usage usage;
};

/* What the description points to goes into the arena. */
int profiled_dataset_unpack(const struct ledger_entry *entry, struct arena *arena,
                            struct profiled_dataset *profiled);

/* Adds what another process, or the same one with another cache, did. */
void profiled_dataset_merge(struct profiled_dataset *into, const struct profiled_dataset *from);

/* One shape that its selections had. */
struct selection_share {
    struct shape shape;
    bool irregular;
    double share; /* of its reads and writes */
};

/* Gives the commonest first, and returns how many there are. */
size_t profiled_dataset_selections(const struct profiled_dataset *profiled,
                                   struct selection_share commonest[static COMMONEST_SELECTIONS]);

#endif

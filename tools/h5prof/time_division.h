/* Dividing a run's elapsed time among the buckets of its processes. */
#ifndef H5PROF_TIME_DIVISION_H
#define H5PROF_TIME_DIVISION_H

#include "profile.h"

/* Takes in a process's buckets as it recorded them. Its sites, files and entries must be in the
 * profile, and be the last that were added. */
int time_division_add(struct profile *profile, struct process *process,
                      const struct ledger *ledger);

#endif

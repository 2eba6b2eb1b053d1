/* Following a virtual dataset to its sources, whose chunks and caches do the work. */
#ifndef H5PROF_VIRTUAL_FINDINGS_H
#define H5PROF_VIRTUAL_FINDINGS_H

#include "judge.h"

/* Runs the model for the source that most accesses meet, which stands for all that any does. */
int virtual_findings_add(struct judge *judge, const struct profiled_dataset *profiled,
                         const struct dataset *dataset, struct recording *recording);

#endif

/* What is wrong with a workload, found by trying other caches and chunk shapes on the model. */
#ifndef CHUNK_WORKLOAD_FINDINGS_H
#define CHUNK_WORKLOAD_FINDINGS_H

#include "advice/findings.h"
#include "workload.h"

/* Finds the cures at these costs, and adds to the findings; the classic dataset gets none. If a
 * program's closes or flushes are what is wrong, the workload leaves them out from here on, and the
 * cures are those for the mended program. */
int workload_diagnose(struct chunk_workload *workload, const struct costs *costs,
                      struct cures *cures, struct findings *findings);

#endif

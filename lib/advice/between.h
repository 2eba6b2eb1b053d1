/* Findings about what a program does between its accesses: closing and flushing, which no cache
 * survives. */
#ifndef ADVICE_BETWEEN_H
#define ADVICE_BETWEEN_H

#include "access/trace.h"
#include "advice/diagnose.h"

/* Gives 1 after adding `reopened` or `flush-per-write`; the recording then leaves those calls out.
 * `diagnosis` is of the recording as it was. */
int between_report(struct recording *recording, const struct chunk_workload *problem,
                   const struct diagnosis *diagnosis, json_t *report);

#endif

/* Findings about what a program does between its accesses: closing and flushing, which no cache survives. */
#ifndef CACHE_BETWEEN_H
#define CACHE_BETWEEN_H

#include "access/trace.h"
#include "cache/diagnose.h"

/* Gives 1 after adding `reopened` or `flush-per-write`; the recording then leaves those calls out.
 * `diagnosis` is of the recording as it was. */
int between_report(struct recording *recording, const struct problem *problem,
                   const struct diagnosis *diagnosis, json_t *report);

#endif

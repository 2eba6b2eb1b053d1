/* Runs every row of a workload. Rows of the same operation and request size take turns, run by run.
 */
#ifndef IOPIPE_SWEEP_H
#define IOPIPE_SWEEP_H

#include "workload.h"

int sweep_measure(const struct workload *workload, json_t *report);

#endif

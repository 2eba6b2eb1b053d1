/* The classic test: what HDF5 adds to POSIX on one cached area. */
#ifndef IOPIPE_CLASSIC_H
#define IOPIPE_CLASSIC_H

#include "workload.h"

int classic_measure(struct workload *workload, json_t *report);

#endif

/* What the suite's results say of the storage, and of HDF5 on it. */
#ifndef REPORTER_MACHINE_VERDICT_H
#define REPORTER_MACHINE_VERDICT_H

#include "result_set.h"

/* Writes nothing if no result of the set has reached a device. */
void machine_verdict_write(const struct result_set *set, bool names_set, FILE *out);

#endif

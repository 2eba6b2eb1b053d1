/* The costs of HDF5's work on this machine, from a few short runs on cached scratch files. */
#ifndef CHUNK_CALIBRATE_H
#define CHUNK_CALIBRATE_H

#include "base/messages.h"
#include "model/costs.h"
#include "target.h"

/* Filters are timed with the target's type. If they cannot be, a note says so, and they keep the
 * costs of usual_costs. */
int calibrate_costs(const struct target *target, const char *dir, struct messages *messages,
                    struct costs *costs);

#endif

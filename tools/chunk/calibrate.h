/* The costs of HDF5's work on this machine, from a few short runs on cached scratch files. */
#ifndef CHUNK_CALIBRATE_H
#define CHUNK_CALIBRATE_H

#include "base/messages.h"
#include "model/costs.h"
#include "target.h"

/* A file's filters are timed on a sample of its data, and any others on made-up data. If they
 * cannot be, a note says so, and they keep the costs of usual_costs. */
int calibrate_costs(struct target *target, const char *dir, struct messages *messages,
                    struct costs *costs);

#endif

/* Under a storage profile, each process has timed its calls by a clock of its own, which ran ahead.
 * This puts them back on one. */
#ifndef H5PROF_STORAGE_TIME_H
#define H5PROF_STORAGE_TIME_H

#include "profile.h"

struct storage_time {
    double measured_s; /* the run's elapsed time here */
    double predicted_s;
    uint64_t requests, bytes;
};

/* Moves each process behind the waits of those that had ended before it began, and warns of what
 * makes the prediction unsure. */
int storage_time_of(struct profile *profile, double measured_s, struct messages *messages,
                    struct storage_time *time);

#endif

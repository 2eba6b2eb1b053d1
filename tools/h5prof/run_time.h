/* Where the time of a whole run went. */
#ifndef H5PROF_RUN_TIME_H
#define H5PROF_RUN_TIME_H

#include "h5prof/merge/merge.h"

struct run_time {
    double whole_s;   /* that shares are of: processes side by side have more than the run */
    double program_s; /* outside HDF5, summed over the threads that call it */
};

/* Where the program's HDF5 ran its filters unseen, moves an estimate of their time out of the other
 * parts, in the profile and in each dataset. */
int run_time_estimate_filters(struct profile *profile);

struct run_time run_time_of(const struct profile *profile, double elapsed_s);

#endif

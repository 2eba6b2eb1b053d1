/* What several runs add up to, and how far that can be trusted. With too few runs for a figure, it
 * is NaN. */
#ifndef IOPIPE_RUN_STATS_H
#define IOPIPE_RUN_STATS_H

#include "base/timing.h"

/* One figure from each run. A zeroed one is empty. The functions that summarize it sort it. */
struct run_values {
    double *values;
    size_t count;
    size_t capacity;
};

/* Leaves out a value that is not finite. */
int run_values_add(struct run_values *runs, double value);

void run_values_free(struct run_values *runs);

double run_values_median(struct run_values *runs);

/* The bandwidths of a row's runs, in bytes a second. */
struct rate_stats {
    uint64_t runs;
    double rsd;
    double median;
    double low; /* nine runs in ten fell between low and high */
    double high;
    bool is_noisy; /* the runs differ much, and are too few to fix the median in spite of that */
};

struct rate_stats rate_stats_of(struct run_values *rates);

/* A row's bandwidth over the raw row's. From low to high holds the true median about 19 times in
 * 20, whatever the distribution; with fewer than six runs, it is their range. */
struct ratio_stats {
    double median;
    double low;
    double high;
};

struct ratio_stats ratio_stats_of(struct run_values *ratios);

/* HDF5 keeps up with POSIX if it has this share of that bandwidth. */
#define KEEPING_UP_SHARE 0.75

#endif

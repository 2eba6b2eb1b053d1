/* How the split ratios change the overhead, from small experiments with a version 1 B-tree. */
#ifndef OVERHEAD_SPLIT_RATIOS_H
#define OVERHEAD_SPLIT_RATIOS_H

#include "experiment.h"

#define SPLIT_CURVE_MAX_CHUNKS 1000
#define SPLIT_CURVE_POINTS 11 /* from 0 to 1 in tenths */

struct split_curve {
    struct split_point {
        double ratio; /* left, middle and right alike */
        double bytes_per_chunk;
    } points[SPLIT_CURVE_POINTS];
};

int split_ratios_curve(const struct experiment *experiment, struct split_curve *curve);

/* The ratios with the least overhead: the experiment's own, unless others gain. */
int split_ratios_search(const struct experiment *experiment, struct split_ratios *best);

#endif

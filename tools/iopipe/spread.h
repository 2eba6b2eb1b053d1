/* One figure from each of several runs, and how far they can be trusted. */
#ifndef IOPIPE_SPREAD_H
#define IOPIPE_SPREAD_H

#include "report/report.h"

struct spread {
    double *values;
    size_t count, capacity;
};

int spread_add(struct spread *spread, double value);
void spread_free(struct spread *spread);
/* These sort the values. With too few, a figure is NaN. */
double spread_median(struct spread *spread);
/* An interval that holds the true median about 19 times in 20, whatever the distribution; with
 * fewer than six values, their range. */
void spread_interval(struct spread *spread, double *low, double *high);
/* Adds ratio, ratio_low and ratio_high. */
void spread_put_ratio(struct spread *ratios, json_t *row);
/* Adds runs, run_rsd, median_bytes_per_s, and bytes_per_s_low and _high, between which nine runs in
 * ten fell.
 */
void spread_put_rates(struct spread *rates, json_t *row);

#endif

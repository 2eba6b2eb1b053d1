#include "iopipe/measure/internal.h"

#include "base/memory.h"

#include <math.h>

#define Z_95 1.96           /* standard deviations that hold 95% of a normal distribution */
#define RUNS_PER_OUTLIER 20 /* leaving one in 20 off each end keeps nine in ten */

#define NOISY_RSD 0.25                 /* the warning in device_result.c quotes it */
#define STEADY_MEDIAN_UNCERTAINTY 0.15 /* half its 95% interval, over the middle of that */

struct interval {
    double low;
    double high;
};

int run_values_add(struct run_values *runs, double value)
{
    if (!isfinite(value))
        return 0;
    return ARRAY_APPEND(runs->values, runs->count, runs->capacity, value);
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;

    return (a > b) - (a < b);
}

/* The range of the values, without so many at each end. */
static struct interval trimmed_range(struct run_values *runs, size_t left_out)
{
    if (runs->count < 2)
        return (struct interval){.low = NAN, .high = NAN};

    qsort(runs->values, runs->count, sizeof *runs->values, ascending);
    return (struct interval){
        .low = runs->values[left_out],
        .high = runs->values[runs->count - 1 - left_out],
    };
}

double run_values_median(struct run_values *runs)
{
    if (runs->count == 0)
        return NAN;
    if (runs->count == 1)
        return runs->values[0];

    struct interval middle = trimmed_range(runs, (runs->count - 1) / 2);
    return (middle.low + middle.high) / 2;
}

/* The number of values below the true median is binomial, and so nearly normal. */
static struct interval median_interval(struct run_values *runs)
{
    double count = (double)runs->count;
    size_t left_out = (size_t)fmax(0, (count - 1 - Z_95 * sqrt(count)) / 2);

    return trimmed_range(runs, left_out);
}

struct rate_stats rate_stats_of(struct run_values *rates)
{
    struct gauge_stats stats = {0};
    for (size_t i = 0; i < rates->count; i++)
        gauge_stats_add(&stats, rates->values[i]);
    double rsd = gauge_stats_stddev(&stats) / stats.mean;

    struct interval middle = median_interval(rates);
    double uncertainty = (middle.high - middle.low) / (middle.high + middle.low);

    struct interval range = trimmed_range(rates, rates->count / RUNS_PER_OUTLIER);
    return (struct rate_stats){
        .runs = rates->count,
        .rsd = rsd,
        .median = run_values_median(rates),
        .low = range.low,
        .high = range.high,
        .is_noisy = rsd > NOISY_RSD && uncertainty > STEADY_MEDIAN_UNCERTAINTY,
    };
}

struct ratio_stats ratio_stats_of(struct run_values *ratios)
{
    struct interval range = median_interval(ratios);

    return (struct ratio_stats){
        .median = run_values_median(ratios),
        .low = range.low,
        .high = range.high,
    };
}

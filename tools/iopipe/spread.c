#include "spread.h"

#include "base/memory.h"

#include <math.h>

int spread_add(struct spread *spread, double value)
{
    if (!isfinite(value))
        return 0;
    if (memory_reserve(&spread->values, &spread->capacity, spread->count + 1, sizeof value))
        return -1;
    spread->values[spread->count++] = value;
    return 0;
}

void spread_free(struct spread *spread)
{
    free(spread->values);
    *spread = (struct spread){0};
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The values that are `inset` places from each end. */
static void trimmed(struct spread *spread, size_t inset, size_t least, double *low, double *high)
{
    *low = *high = NAN;
    if (spread->count < least)
        return;
    qsort(spread->values, spread->count, sizeof *spread->values, ascending);
    *low = spread->values[inset];
    *high = spread->values[spread->count - 1 - inset];
}

double spread_median(struct spread *spread)
{
    double low, high;
    trimmed(spread, (spread->count - 1) / 2, 1, &low, &high);
    return (low + high) / 2;
}

void spread_interval(struct spread *spread, double *low, double *high)
{
    double count = (double)spread->count;
    trimmed(spread, (size_t)fmax(0, (count - 1 - 1.96 * sqrt(count)) / 2), 2, low, high);
}

void spread_put_ratio(struct spread *ratios, json_t *row)
{
    double low, high;
    spread_interval(ratios, &low, &high);
    put_real(row, KEY_ratio, spread_median(ratios));
    put_real(row, KEY_ratio_low, low);
    put_real(row, KEY_ratio_high, high);
}

void spread_put_rates(struct spread *rates, json_t *row)
{
    struct gauge_stats stats = {0};
    double low, high;
    for (size_t i = 0; i < rates->count; i++)
        gauge_stats_add(&stats, rates->values[i]);
    trimmed(rates, rates->count / 20, 2, &low, &high);
    put_count(row, KEY_runs, rates->count);
    put_real(row, KEY_run_rsd, gauge_stats_stddev(&stats) / stats.mean);
    put_real(row, KEY_median_bytes_per_s, spread_median(rates));
    put_real(row, KEY_bytes_per_s_low, low);
    put_real(row, KEY_bytes_per_s_high, high);
}

/* Running statistics, and percentiles from a histogram. */
#include "gauge/gauge.h"

#include <math.h>

/* Each power of two is cut into 64 buckets, so a bucket's middle is within 1/128 of any value in
 * it. */
#define SUB_BITS 6
#define SUB_BUCKETS (1 << SUB_BITS)

/* Welford's update: a sum of squares would cancel on long, steady times. */
void gauge_stats_add(struct gauge_stats *stats, double value)
{
    if (stats->count == 0 || value < stats->min)
        stats->min = value;
    if (stats->count == 0 || value > stats->max)
        stats->max = value;

    double delta = value - stats->mean;
    stats->count++;
    stats->mean += delta / (double)stats->count;
    stats->m2 += delta * (value - stats->mean);
}

/* Chan's rule. */
void gauge_stats_merge(struct gauge_stats *into, const struct gauge_stats *from)
{
    if (from->count == 0)
        return;
    if (into->count == 0) {
        *into = *from;
        return;
    }

    double share = (double)from->count / (double)(into->count + from->count);
    double delta = from->mean - into->mean;

    into->m2 += from->m2 + delta * delta * (double)into->count * share;
    into->mean += delta * share;
    into->min = fmin(into->min, from->min);
    into->max = fmax(into->max, from->max);
    into->count += from->count;
}

double gauge_stats_stddev(const struct gauge_stats *stats)
{
    return stats->count > 1 ? sqrt(stats->m2 / (double)(stats->count - 1)) : NAN;
}

/* A value's highest bit, and the SUB_BITS below that, choose its bucket. */
static uint64_t bucket_of(uint64_t ns)
{
    int highest_bit = 63 - __builtin_clzll(ns | SUB_BUCKETS);
    unsigned shift = (unsigned)(highest_bit - SUB_BITS);

    return ((uint64_t)shift << SUB_BITS) + (ns >> shift);
}

/* Halfway between the least and the greatest whole number that it holds. */
static double bucket_middle(int bucket)
{
    int shift = bucket < SUB_BUCKETS ? 0 : bucket / SUB_BUCKETS - 1;

    return ldexp(bucket - shift * SUB_BUCKETS + 0.5, shift) - 0.5;
}

void gauge_samples_add(struct gauge_samples *samples, uint64_t ns)
{
    samples->buckets[bucket_of(ns)]++;
    gauge_stats_add(&samples->ns, (double)ns);
}

void gauge_samples_merge(struct gauge_samples *into, const struct gauge_samples *from)
{
    for (int i = 0; i < GAUGE_BUCKETS; i++)
        into->buckets[i] += from->buckets[i];
    gauge_stats_merge(&into->ns, &from->ns);
}

double gauge_samples_percentile(const struct gauge_samples *samples, double percent)
{
    const struct gauge_stats *ns = &samples->ns;
    if (ns->count == 0 || isnan(percent) || percent < 0 || percent > 100)
        return NAN;

    uint64_t rank = (uint64_t)ceil(percent * (double)ns->count / 100);
    if (rank <= 1)
        return ns->min;
    if (rank >= ns->count)
        return ns->max;

    uint64_t seen = 0;
    for (int i = 0; i < GAUGE_BUCKETS; i++) {
        seen += samples->buckets[i];
        if (seen >= rank)
            return fmax(ns->min, fmin(ns->max, bucket_middle(i)));
    }
    return ns->max;
}

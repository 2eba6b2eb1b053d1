/* gauge: clocks, running statistics, percentiles and named regions.
 *
 * Every struct here is ready for use when zeroed. Nothing is locked: give each thread its own and
 * merge them. A function that returns int gives 0, or -1 with errno set. A figure that does not
 * exist is NaN. */
#ifndef GAUGE_H
#define GAUGE_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A reading of the monotonic clock, in nanoseconds. */
uint64_t gauge_tic(void);

/* Nanoseconds since that reading. */
uint64_t gauge_toc(uint64_t tic);

/* Bytes per second. */
double gauge_bandwidth(uint64_t bytes, double seconds);

/* The user, system and elapsed time of the process, summed over every start/stop pair. A pair costs
 * six system calls, so put it around a batch and time single requests with tic and toc. */
struct gauge_timer {
    double user_s, system_s, elapsed_s;
    double begun_[5], sum_[5]; /* private */
};

int gauge_timer_start(struct gauge_timer *timer);

/* Adds the time since the last start to user_s, system_s and elapsed_s. */
int gauge_timer_stop(struct gauge_timer *timer);

/* Running statistics. min, mean and max are valid once count is not zero. */
struct gauge_stats {
    uint64_t count;
    double min, mean, max;
    double m2; /* the sum of squared distances from the mean */
};

void gauge_stats_add(struct gauge_stats *stats, double value);

/* As if each value of `from` had been added to `into`. */
void gauge_stats_merge(struct gauge_stats *into, const struct gauge_stats *from);

/* The sample standard deviation (divisor n - 1). */
double gauge_stats_stddev(const struct gauge_stats *stats);

/* Statistics and percentiles of any number of durations, in a fixed 30 KiB. */
#define GAUGE_BUCKETS (59 * 64)

struct gauge_samples {
    struct gauge_stats ns;
    uint64_t buckets[GAUGE_BUCKETS];
};

void gauge_samples_add(struct gauge_samples *samples, uint64_t ns);

void gauge_samples_merge(struct gauge_samples *into, const struct gauge_samples *from);

/* The nearest-rank percentile (0 to 100) in nanoseconds, within 0.8%; 0 and 100 are exact. */
double gauge_samples_percentile(const struct gauge_samples *samples, double percent);

/* Named regions that nest. Total time includes inner regions (recursion counts once); self time
 * does not. */
#define GAUGE_MAX_DEPTH 1024

struct gauge_profile;

struct gauge_region {
    const char *name; /* owned by the profile */
    uint64_t total_ns, self_ns;
    struct gauge_stats ns; /* of each call; ns.count is the number of calls */
};

/* NULL when memory runs out. The caller frees it with gauge_profile_free. */
struct gauge_profile *gauge_profile_new(void);

/* Frees the regions and their names too. NULL is allowed. */
void gauge_profile_free(struct gauge_profile *profile);

/* Replaces gauge_tic as the profile's clock. Call it before the first region. */
void gauge_profile_set_clock(struct gauge_profile *profile, uint64_t (*now_ns)(void));

/* Opens a region; the name is copied. Fails with ENOMEM, or EOVERFLOW past GAUGE_MAX_DEPTH. Pair it
 * with gauge_leave even then: the region's time goes to the one around it. */
int gauge_enter(struct gauge_profile *profile, const char *name);

/* Closes the innermost region. Fails with EINVAL when none is open. */
int gauge_leave(struct gauge_profile *profile);

/* The regions in order of first entry, then NULL. The pointer is valid until the next call of
 * gauge_enter. */
const struct gauge_region *gauge_profile_region(const struct gauge_profile *profile, size_t index);

/* Prints the calls, total and self time of each region, largest total first. */
int gauge_profile_report(const struct gauge_profile *profile, FILE *out);

#ifdef __cplusplus
}
#endif

#endif

/* The times of a row of results, without the 30 KiB histogram that they came from. */
#ifndef BASE_TIMING_H
#define BASE_TIMING_H

#include "base/error.h"
#include "gauge/gauge.h"

struct timing {
    struct gauge_timer timer;   /* of the whole row */
    struct gauge_stats call_ns; /* of each call in it */
    double median_s;
    double p99_s;
};

struct timing timing_of(const struct gauge_timer *timer, const struct gauge_samples *calls);

/* As gauge_timer_start and gauge_timer_stop, with a failure recorded. */
static inline int timing_start(struct gauge_timer *timer)
{
    return gauge_timer_start(timer) ? fail_errno("cannot read the clock") : 0;
}

static inline int timing_stop(struct gauge_timer *timer)
{
    return gauge_timer_stop(timer) ? fail_errno("cannot read the clock") : 0;
}

#endif

#include "base/timing.h"

#include "base/numbers.h"

struct timing timing_of(const struct gauge_timer *timer, const struct gauge_samples *calls)
{
    return (struct timing){
        .timer = *timer,
        .call_ns = calls->ns,
        .median_s = gauge_samples_percentile(calls, 50) / NS_PER_S,
        .p99_s = gauge_samples_percentile(calls, 99) / NS_PER_S,
    };
}

#include "call_time.h"

/* The clock is read under the lock, so the threads' moments come in order. */
static uint64_t advance_clocks(struct ledger *ledger)
{
    uint64_t now_ns = gauge_tic();
    uint64_t passed_ns = now_ns - ledger->last_ns;
    uint64_t threads = ledger->threads_inside;

    ledger->last_ns = now_ns;
    if (threads > 0) {
        ledger->busy_ns += passed_ns;
        ledger->share_clock_ns += threads == 1 ? passed_ns : passed_ns / threads;
    }
    return now_ns;
}

void call_time_begin(struct ledger *ledger, struct call *call, const struct call *outer)
{
    call->begun_ns = advance_clocks(ledger);
    call->begun_share_ns = ledger->share_clock_ns;
    if (!outer)
        ledger->threads_inside++;
}

void call_time_end(struct ledger *ledger, struct call *call, struct call *outer, bool recursive)
{
    call->ns = advance_clocks(ledger) - call->begun_ns;

    /* After a fork inside the call, this ledger has not seen it begin. */
    uint64_t share_ns =
        ledger->share_clock_ns - min_u64(ledger->share_clock_ns, call->begun_share_ns);
    if (outer) {
        outer->inner_ns += call->ns;
        outer->inner_share_ns += share_ns;
    } else if (ledger->threads_inside > 0) {
        ledger->threads_inside--;
    }

    struct function_times *times = &ledger->functions[call->function];
    gauge_stats_add(&times->ns, (double)call->ns);
    times->self_ns += call->ns - call->inner_ns;
    times->share_ns += share_ns - min_u64(share_ns, call->inner_share_ns);
    if (!recursive)
        times->total_ns += call->ns;
}

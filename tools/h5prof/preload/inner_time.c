#include "inner_time.h"

#include "call.h"
#include "storage_clock.h"

#include <errno.h>

static PER_THREAD unsigned nesting;
static PER_THREAD uint64_t stray_ns[COST_LIBRARY];

uint64_t inner_time_begin(void)
{
    return nesting++ == 0 ? storage_clock_now_ns() : 0;
}

static void add_to(struct time_parts *time, enum inner_work work, uint64_t ns)
{
    *(work == INNER_IO ? &time->io_ns : &time->filters_ns) += ns;
}

struct bucket_cost inner_time_take(struct call *call)
{
    struct bucket_cost cost = {0};

    if (call) {
        cost.ns[COST_IO] = call->time.io_ns - call->parted_io_ns;
        cost.ns[COST_FILTERS] = call->time.filters_ns - call->parted_filters_ns;
        inner_time_skip(call);
    } else {
        cost.ns[COST_IO] = stray_ns[COST_IO];
        cost.ns[COST_FILTERS] = stray_ns[COST_FILTERS];
        stray_ns[COST_IO] = stray_ns[COST_FILTERS] = 0;
    }
    return cost;
}

void inner_time_end(enum inner_work work, uint64_t begun_ns)
{
    if (--nesting > 0)
        return;

    uint64_t ns = storage_clock_since(begun_ns);
    struct call *call = call_current();
    if (call) {
        add_to(&call->time, work, ns);
        return;
    }

    int callers_errno = errno;
    struct ledger *ledger = recorder_lock();
    if (ledger) {
        add_to(&ledger->time, work, ns);
        stray_ns[work == INNER_IO ? COST_IO : COST_FILTERS] += ns;
        recorder_unlock();
    }
    errno = callers_errno;
}

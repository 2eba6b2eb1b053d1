#include "inner_time.h"

#include "call.h"
#include "storage_clock.h"

#include <errno.h>

static PER_THREAD unsigned nesting;

uint64_t inner_time_begin(void)
{
    return nesting++ == 0 ? storage_clock_now_ns() : 0;
}

static void add_to(struct time_parts *time, enum inner_work work, uint64_t ns)
{
    *(work == INNER_IO ? &time->io_ns : &time->filters_ns) += ns;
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
        recorder_unlock();
    }
    errno = callers_errno;
}

#include "h5prof/preload/time/time.h"

#include "h5prof/preload/record/record.h"
#include "h5prof/preload/samples/samples.h"

/* More of a gap between calls than this is unlikely to be a wrapper's. */
#define MOST_GAP_NS 250000

/* A child of fork starts these afresh. */
static unsigned process_generation;

static PER_THREAD struct {
    unsigned generation;
    uint64_t left_ns;      /* when it last left HDF5; or 0 */
    uint64_t selecting_ns; /* since its last transfer */
} thread;

static void follow_ledger(const struct ledger *ledger)
{
    if (process_generation != ledger->generation)
        quick_calls_forget();

    process_generation = thread.generation = ledger->generation;
    thread.left_ns = thread.selecting_ns = 0;
}

/* The clock is read under the lock, so the threads' moments come in order. Gives the time since the
 * last of them. */
static uint64_t advance_clocks(struct ledger *ledger)
{
    uint64_t now_ns = storage_clock_now_ns();
    uint64_t passed_ns = now_ns - ledger->last_ns;
    uint64_t threads = ledger->threads_inside;

    ledger->last_ns = now_ns;
    if (threads > 0) {
        ledger->busy_ns += passed_ns;
        ledger->share_clock_ns += threads == 1 ? passed_ns : passed_ns / threads;
    }
    return passed_ns;
}

/* `idle_ns` have just passed with no thread seen in HDF5. */
static void count_time_outside(struct ledger *ledger, struct call *call, uint64_t idle_ns)
{
    uint64_t selecting_ns = 0;
    uint64_t untimed_ns = quick_calls_count(ledger, call, idle_ns, &selecting_ns);
    thread.selecting_ns += selecting_ns;
    ledger->busy_ns += untimed_ns;
    ledger->time.library_ns += untimed_ns;

    uint64_t gap_ns = thread.left_ns ? ledger->last_ns - thread.left_ns - untimed_ns : 0;
    ledger->between_ns += gap_ns;
    call->gap_ns += min_u64(gap_ns, MOST_GAP_NS);
}

void call_time_begin(struct ledger *ledger, struct call *call, const struct call *outer)
{
    if (thread.generation != ledger->generation)
        follow_ledger(ledger);

    uint64_t passed_ns = advance_clocks(ledger);
    call->begun_ns = ledger->last_ns;
    call->begun_share_ns = ledger->share_clock_ns;
    if (outer)
        return;

    count_time_outside(ledger, call, ledger->threads_inside ? 0 : passed_ns);
    ledger->threads_inside++;
    atomic_store_explicit(&samples_hdf5_is_busy, true, memory_order_relaxed);
}

void call_time_stop(struct ledger *ledger, struct call *call, struct call *outer)
{
    (void)advance_clocks(ledger);
    uint64_t ns = ledger->last_ns - call->begun_ns;

    /* After a fork inside the call, this ledger has not seen it begin. */
    uint64_t share_ns =
        ledger->share_clock_ns - min_u64(ledger->share_clock_ns, call->begun_share_ns);
    call->ns += ns;
    call->share_ns += share_ns;

    if (outer) {
        outer->inner_ns += ns;
        outer->inner_share_ns += share_ns;
        return;
    }

    thread.left_ns = ledger->last_ns;
    if (ledger->threads_inside > 0)
        ledger->threads_inside--;
    atomic_store_explicit(&samples_hdf5_is_busy, ledger->threads_inside > 0, memory_order_relaxed);
}

/* A driver or a filter may have made calls of its own, whose time is not this one's. */
static void divide_into_parts(struct call *call, uint64_t self_ns)
{
    struct time_parts *time = &call->time;
    time->io_ns = min_u64(time->io_ns, self_ns);
    time->filters_ns = min_u64(time->filters_ns, self_ns - time->io_ns);

    uint64_t rest_ns = self_ns - time->io_ns - time->filters_ns;
    if (call->topic >= TOPIC_SELECTING)
        time->library_ns = rest_ns;
    else
        time->metadata_ns = rest_ns;
}

void call_time_end(struct ledger *ledger, struct call *call, struct call *outer, bool recursive)
{
    call_time_stop(ledger, call, outer);
    uint64_t self_ns = call->ns - call->inner_ns;
    call->share_ns -= min_u64(call->share_ns, call->inner_share_ns);

    struct function_times *times = &ledger->functions[call->function];
    gauge_stats_add(&times->ns, (double)call->ns);
    times->self_ns += self_ns;
    times->share_ns += call->share_ns;
    if (!recursive)
        times->total_ns += call->ns;

    quick_calls_learn(ledger, call);
    divide_into_parts(call, self_ns);
    time_parts_add(&ledger->time, &call->time);

    if (call->topic == TOPIC_SELECTING) {
        thread.selecting_ns += self_ns;
    } else if (call_moves_elements(call)) {
        call->selecting_ns = thread.selecting_ns;
        thread.selecting_ns = 0;
    }
}

#include "h5prof/preload/time/time.h"

#include "h5prof/preload/sites/sites.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

#define TIMED_CALLS 10000 /* of each function */
#define MOST_QUICK_NS 1500
#define MOST_SKIPPED_IN_A_ROW 32
#define ONE_ID_IN 128
#define CLOCK_TRIALS 16

/* What a long call built may take long to close or copy, so the next few are timed. */
#define LONG_CALL_NS 200000
#define CALLS_TIMED_AFTER_IT 16

static _Atomic uint16_t quick_ns[FUNCTION_COUNT]; /* 0 for a function that is timed */

static PER_THREAD struct {
    uint16_t skipped[MOST_SKIPPED_IN_A_ROW];
    unsigned count;
    unsigned calls_to_time;
    uint64_t made_ids;
} thread;

bool quick_calls_skip(enum function function, uint16_t *weight)
{
    if (atomic_load_explicit(&quick_ns[function], memory_order_relaxed) == 0)
        return false;
    *weight =
        function_makes_id(function) && mix64(++thread.made_ids) % ONE_ID_IN == 0 ? ONE_ID_IN : 0;
    if (*weight > 0 || thread.count == MOST_SKIPPED_IN_A_ROW || thread.calls_to_time > 0)
        return false;

    thread.skipped[thread.count++] = (uint16_t)function;
    return true;
}

void quick_calls_time_next(void)
{
    if (thread.calls_to_time == 0)
        thread.calls_to_time = 1;
}

/* These never touch a file or the program's data. A name such as H5T_NATIVE_INT calls H5open each
 * time that it is used. */
static bool works_in_memory(enum function function)
{
    static const char *const starts[] = {
        "H5Eset",   "H5Eget",   "H5Eclear",   "H5P",   "H5S",         "H5Tget", "H5Tcopy",
        "H5Tclose", "H5Tequal", "H5Idec_ref", "H5Iis", "H5Iget_type", "H5open", "H5check_version"};

    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (strncmp(function_names[function], starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

/* Every time that is measured includes this much. */
static double clock_reading_ns(void)
{
    uint64_t least_ns = UINT64_MAX;

    for (unsigned i = 0; i < CLOCK_TRIALS; i++)
        least_ns = min_u64(least_ns, gauge_toc(gauge_tic()));
    return (double)least_ns;
}

void quick_calls_learn(const struct ledger *ledger, const struct call *call)
{
    if (call->ns >= LONG_CALL_NS)
        thread.calls_to_time = CALLS_TIMED_AFTER_IT;
    else if (thread.calls_to_time > 0)
        thread.calls_to_time--;

    const struct gauge_stats *ns = &ledger->functions[call->function].ns;
    if (ns->count != TIMED_CALLS || call->kind != CALL_TIMED)
        return;
    if (call->topic != TOPIC_LIBRARY && call->function != FUNCTION_H5Sselect_hyperslab)
        return;

    /* Without the longest, which may have started the library. */
    double mean_ns = (ns->mean * TIMED_CALLS - ns->max) / (TIMED_CALLS - 1);
    if (mean_ns > MOST_QUICK_NS || !works_in_memory(call->function))
        return;

    /* An interruption can lengthen the mean by far more than the calls differ. */
    double clock_ns = clock_reading_ns();
    double usual_ns = fmax(1, fmin(mean_ns - clock_ns, 2 * (ns->min - clock_ns)));
    atomic_store_explicit(&quick_ns[call->function], (uint16_t)usual_ns, memory_order_relaxed);
}

uint64_t quick_calls_count(struct ledger *ledger, struct call *next, uint64_t most_ns,
                           uint64_t *selecting_ns)
{
    uint64_t all_ns = 0;

    for (unsigned i = 0; i < thread.count; i++) {
        uint16_t function = thread.skipped[i];
        uint64_t ns = min_u64(most_ns - all_ns,
                              atomic_load_explicit(&quick_ns[function], memory_order_relaxed));

        ledger->functions[function].untimed_calls++;
        ledger->functions[function].untimed_ns += ns;
        all_ns += ns;
        if (function == FUNCTION_H5Sselect_hyperslab)
            *selecting_ns += ns;
    }

    next->untimed_calls += thread.count;
    next->untimed_ns += all_ns;
    thread.count = 0;
    return all_ns;
}

void quick_calls_forget(void)
{
    thread.count = 0;

    for (size_t i = 0; i < FUNCTION_COUNT; i++)
        atomic_store_explicit(&quick_ns[i], 0, memory_order_relaxed);
}

#include "h5prof/merge/internal.h"

#include "base/memory.h"

/* A rank comes from the environment, and a higher one is taken to be none. */
#define MAX_RANKS (16 * MIB)

int rank_totals_add(struct rank_totals *ranks, const struct ledger *ledger, const char *host)
{
    if (ledger->rank < 0 || (uint64_t)ledger->rank >= MAX_RANKS)
        return 0;

    size_t needed = (size_t)ledger->rank + 1;
    if (memory_reserve(&ranks->items, &ranks->capacity, needed, sizeof *ranks->items))
        return -1;
    ranks->count = max_u64(ranks->count, needed);

    struct rank_total *rank = &ranks->items[ledger->rank];
    rank->host = host;
    rank->busy_ns += ledger->busy_ns;
    file_io_add(&rank->io, &ledger->drivers.io);
    const struct ledger_entry *entry = ledger_next_entry(ledger, NULL);
    for (; entry; entry = ledger_next_entry(ledger, entry))
        rank->requested_bytes += usage_requested_bytes(&entry->usage);

    for (size_t i = 0; i < FUNCTION_COUNT; i++)
        rank->function_ns[i] += ledger->functions[i].total_ns + ledger->functions[i].untimed_ns;
    return 0;
}

static struct rank_times times_from(const struct gauge_stats *seconds)
{
    return (struct rank_times){
        .min_s = seconds->min,
        .max_s = seconds->max,
        .imbalance = seconds->max / seconds->mean - 1,
    };
}

struct rank_times rank_totals_in_function(const struct rank_totals *ranks, enum function function)
{
    struct gauge_stats seconds = {0};

    for (size_t i = 0; i < ranks->count; i++)
        gauge_stats_add(&seconds, (double)ranks->items[i].function_ns[function] / NS_PER_S);
    return times_from(&seconds);
}

struct rank_times rank_totals_in_hdf5(const struct rank_totals *ranks)
{
    struct gauge_stats seconds = {0};

    for (size_t i = 0; i < ranks->count; i++)
        gauge_stats_add(&seconds, (double)ranks->items[i].busy_ns / NS_PER_S);
    return times_from(&seconds);
}

size_t rank_totals_slowest(const struct rank_totals *ranks)
{
    size_t slowest = 0;

    for (size_t i = 1; i < ranks->count; i++)
        if (ranks->items[i].busy_ns > ranks->items[slowest].busy_ns)
            slowest = i;
    return slowest;
}

void rank_totals_free(struct rank_totals *ranks)
{
    free(ranks->items);
    *ranks = (struct rank_totals){0};
}

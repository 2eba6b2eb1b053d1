#include "spread.h"

#include "base/memory.h"

int rank_spread_add(struct rank_spread *spread, const struct ledger *ledger)
{
    if ((uint64_t)ledger->rank >= MAX_RANKS)
        return 0;
    if (memory_reserve(&spread->ranks, &spread->capacity, (size_t)ledger->rank + 1,
                       sizeof *spread->ranks))
        return -1;
    struct rank_tally *rank = &spread->ranks[ledger->rank];
    spread->count = max_u64(spread->count, (uint64_t)ledger->rank + 1);
    rank->host = text_format("%s", ledger->host);
    rank->busy_ns += ledger->busy_ns;
    file_io_add(&rank->io, &ledger->io);
    for (size_t i = 0; i < FUNCTIONS; i++)
        rank->total_ns[i] += ledger->functions[i].total_ns;
    return 0;
}

void rank_spread_put_function(const struct rank_spread *spread, enum function function, json_t *row)
{
    struct gauge_stats seconds = {0};
    for (size_t i = 0; i < spread->count; i++)
        gauge_stats_add(&seconds, (double)spread->ranks[i].total_ns[function] / 1e9);
    if (!spread->count)
        return;
    put_real(row, KEY_rank_min_s, seconds.min);
    put_real(row, KEY_rank_max_s, seconds.max);
    put_real(row, KEY_imbalance, seconds.max / seconds.mean - 1);
}

void rank_spread_report(const struct rank_spread *spread, json_t *report)
{
    struct gauge_stats seconds = {0};
    size_t slowest = 0;
    for (size_t i = 0; i < spread->count; i++) {
        const struct rank_tally *rank = &spread->ranks[i];
        json_t *out = add_object(put_array(report, KEY_ranks));
        put_count(out, KEY_rank, i);
        put_text(out, KEY_host, rank->host);
        put_real(out, KEY_hdf5_s, (double)rank->busy_ns / 1e9);
        put_count(out, KEY_read_bytes, rank->io.read_bytes);
        put_count(out, KEY_written_bytes, rank->io.written_bytes);
        gauge_stats_add(&seconds, (double)rank->busy_ns / 1e9);
        slowest = rank->busy_ns > spread->ranks[slowest].busy_ns ? i : slowest;
    }
    if (!spread->count)
        return;
    put_count(put_object(report, KEY_summary), KEY_slowest_rank, slowest);
    put_real(put_object(report, KEY_summary), KEY_imbalance, seconds.max / seconds.mean - 1);
}

void rank_spread_free(struct rank_spread *spread)
{
    free(spread->ranks);
}

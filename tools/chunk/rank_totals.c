#include "rank_totals.h"

#include "team/team.h"

_Static_assert(RANK_FIGURE_COUNT <= MAX_RANK_FIGURES, "a rank_record must hold every figure");

/* Ranks only read. */
static void add_traffic(void *into, const void *from)
{
    struct traffic *sum = into;
    const struct traffic *other = from;

    sum->accesses += other->accesses;
    sum->requested_bytes += other->requested_bytes;
    sum->read_bytes += other->read_bytes;
    sum->read_calls += other->read_calls;
    sum->moved_bytes += other->moved_bytes;
    sum->metadata_bytes += other->metadata_bytes;

    sum->hits += other->hits;
    sum->misses += other->misses;
    sum->capacity_evictions += other->capacity_evictions;
    sum->collision_evictions += other->collision_evictions;
    sum->peak_entries = max_u64(sum->peak_entries, other->peak_entries);

    sum->estimated |= other->estimated;
    sum->sampled |= other->sampled;
}

int rank_totals_gather(const struct model_setup *setup, const struct traffic *modelled,
                       struct measurement *measurement, struct rank_records *ranks)
{
    const uint64_t figures[RANK_FIGURE_COUNT] = {
        [RANK_READ_BYTES] = measurement->traffic.read_bytes,
        [RANK_READ_CALLS] = measurement->traffic.read_calls,
        [RANK_ENTRY_BYTES] = layout_chunk_bytes(&setup->layout),
        [RANK_CAPACITY] = cache_capacity(&setup->cache, &setup->layout),
        [RANK_ENTRIES] = modelled->peak_entries,
        [RANK_CAPACITY_EVICTIONS] = modelled->capacity_evictions,
        [RANK_COLLISION_EVICTIONS] = modelled->collision_evictions,
    };

    if (rank_records_gather(ranks, &measurement->timer, &measurement->samples, figures,
                            RANK_FIGURE_COUNT))
        return -1;
    return team_merge(&measurement->traffic, sizeof measurement->traffic, add_traffic);
}

bool rank_cache_spilled(const struct rank_record *record)
{
    const uint64_t *figures = record->figures;

    if (figures[RANK_CAPACITY_EVICTIONS] > 0 || figures[RANK_COLLISION_EVICTIONS] > 0)
        return true;
    return figures[RANK_CAPACITY] == 0 && figures[RANK_READ_CALLS] > 0;
}

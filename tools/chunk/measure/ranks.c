/* What a row has under MPI, where each rank reads some of the windows. */
#include "chunk/measure/measure.h"

#include "base/map.h"
#include "model/tiling.h"
#include "team/team.h"

#define MAX_WALKED_VISITS 1e9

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

struct rank_chunks {
    const struct model_setup *setup;
    struct shape grid;

    /* Sets of chunks. */
    struct map of_this_rank;
    struct map of_any_rank;
    struct map of_several_ranks;
    uint64_t count; /* of the last */
};

static int is_stored(const struct stored_chunks *stored, const uint64_t *at, bool *found)
{
    *found = stored->extent == STORED_ALL;
    if (stored->extent != STORED_SOME)
        return 0;

    uint64_t bytes;
    if (stored->bytes(stored->context, at, &bytes))
        return -1;

    *found = bytes > 0;
    return 0;
}

/* Counts one more rank that reads this chunk. */
static int add_reader(struct rank_chunks *overlap, uint64_t chunk)
{
    if (!set_has(&overlap->of_any_rank, chunk))
        return set_add(&overlap->of_any_rank, chunk) < 0 ? -1 : 0;

    int added = set_add(&overlap->of_several_ranks, chunk);
    if (added < 0)
        return -1;
    if (added > 0)
        overlap->count++;
    return 0;
}

static int visit_chunk(void *context, const struct visit *visit)
{
    struct rank_chunks *overlap = context;
    uint64_t chunk = grid_number(&overlap->grid, visit->at);

    int added = set_add(&overlap->of_this_rank, chunk);
    if (added <= 0)
        return added;

    bool found;
    if (is_stored(&overlap->setup->stored, visit->at, &found))
        return -1;
    return found ? add_reader(overlap, chunk) : 0;
}

static int walk_rank(struct rank_chunks *overlap, const struct pattern *pattern)
{
    struct pattern_source windows;
    struct source *source = pattern_open(&windows, pattern);
    const struct access *access;

    map_free(&overlap->of_this_rank);
    while (source->next(source, &access) > 0)
        if (visit_chunks(&access->selection, &overlap->setup->layout, visit_chunk, overlap))
            return -1;
    return 0;
}

int shared_chunks_count(const struct model_setup *setup, const struct pattern *pattern,
                        uint64_t *count)
{
    *count = UNKNOWN;
    if (pattern_visits(pattern, &setup->layout) > MAX_WALKED_VISITS)
        return 0;

    struct rank_chunks overlap = {.setup = setup, .grid = layout_grid(&setup->layout)};
    struct pattern of_rank = *pattern;
    int result = 0;
    for (of_rank.partition = 0; of_rank.partition < pattern->partitions && result == 0;
         of_rank.partition++)
        result = walk_rank(&overlap, &of_rank);
    *count = overlap.count;

    map_free(&overlap.of_this_rank);
    map_free(&overlap.of_any_rank);
    map_free(&overlap.of_several_ranks);
    return result;
}

/* Under MPI, ranks share out the windows of a read. This joins their figures into the row's. */
#include "study.h"

#include "measurement.h"
#include "report/ranks.h"
#include "team/team.h"

#define MOST_WALKED 1e9

struct overlap {
    const struct stored_chunks *stored;
    struct shape grid;
    struct map own, any, several;
    uint64_t count;
};

static int note_chunk(void *context, const struct visit *visit)
{
    struct overlap *overlap = context;
    const struct stored_chunks *stored = overlap->stored;
    uint64_t number = grid_number(&overlap->grid, visit->at), bytes = stored->extent != STORED_NONE;
    int added = set_add(&overlap->own, number);
    if (added <= 0)
        return added;
    if (stored->extent == STORED_SOME && stored->bytes(stored->context, visit->at, &bytes))
        return -1;
    if (!bytes || (added = set_add(&overlap->any, number)))
        return added < 0 ? -1 : 0;
    added = set_add(&overlap->several, number);
    overlap->count += added > 0;
    return added < 0 ? -1 : 0;
}

/* The windows say which chunks more than one rank reads, so no rank has to send a list. */
static int count_shared(const struct model_setup *setup, const struct pattern *own, json_t *row)
{
    struct overlap overlap = {&setup->stored, .grid = layout_grid(&setup->layout)};
    struct pattern pattern = *own;
    int result = 0;
    bool walked = pattern_visits(&pattern, &setup->layout) <= MOST_WALKED;
    for (pattern.partition = 0; walked && !result && pattern.partition < pattern.partitions;
         pattern.partition++) {
        struct pattern_source windows;
        const struct access *access;
        for (struct source *source = pattern_open(&windows, &pattern);
             !result && source->next(source, &access) > 0;)
            result = visit_chunks(&access->selection, &setup->layout, note_chunk, &overlap);
        map_free(&overlap.own);
    }
    put_count(row, KEY_shared_chunks, walked ? overlap.count : UINT64_MAX);
    map_free(&overlap.any);
    map_free(&overlap.several);
    return result;
}

static void add_traffic(void *into, const void *from)
{
    struct traffic *sum = into;
    const struct traffic *other = from;
    sum->read_bytes += other->read_bytes;
    sum->read_calls += other->read_calls;
    sum->hits += other->hits;
    sum->misses += other->misses;
    sum->capacity_evictions += other->capacity_evictions;
    sum->collision_evictions += other->collision_evictions;
    sum->accesses += other->accesses;
    sum->requested_bytes += other->requested_bytes;
    sum->moved_bytes += other->moved_bytes;
    sum->metadata_bytes += other->metadata_bytes;
    sum->peak_entries = max_u64(sum->peak_entries, other->peak_entries);
    sum->estimated |= other->estimated;
    sum->sampled |= other->sampled;
}

int shares_join(const struct study *study, const struct model_setup *setup,
                const struct pattern *pattern, const struct traffic *modelled,
                struct measurement *measurement, json_t *row)
{
    const enum key *keys = KEYS(KEY_read_bytes, KEY_read_calls, KEY_entry_bytes, KEY_capacity,
                                KEY_entries, KEY_capacity_evictions, KEY_collision_evictions);
    const uint64_t figures[] = {measurement->traffic.read_bytes,
                                measurement->traffic.read_calls,
                                layout_chunk_bytes(&setup->layout),
                                cache_capacity(&setup->cache, &setup->layout),
                                modelled->peak_entries,
                                modelled->capacity_evictions,
                                modelled->collision_evictions};
    struct rank_records ranks;
    if (rank_records_gather(&ranks, &measurement->timer, &measurement->samples, figures,
                            COUNT_OF(figures)))
        return -1;
    ranks_add(study->report, row, &ranks, keys);
    rank_records_free(&ranks);
    if (team_merge(&measurement->traffic, sizeof measurement->traffic, add_traffic))
        return -1;
    EACH (rank, get_value(study->report, KEY_ranks)) {
        json_t *rows = get_value(rank, KEY_results),
               *own = json_array_get(rows, json_array_size(rows) - 1);
        bool spilled =
            get_real(own, KEY_capacity_evictions) + get_real(own, KEY_collision_evictions) > 0 ||
            (get_real(own, KEY_capacity) == 0 && get_real(own, KEY_read_calls) > 0);
        put_text(own, KEY_spilled, spilled ? "->file" : NULL);
    }
    return team_rank() == 0 && setup->layout.chunk.rank ? count_shared(setup, pattern, row) : 0;
}

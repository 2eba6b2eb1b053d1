#include "shared_chunks.h"

#include "base/map.h"
#include "model/tiling.h"

#define MAX_WALKED_VISITS 1e9

struct overlap {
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
static int add_reader(struct overlap *overlap, uint64_t chunk)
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
    struct overlap *overlap = context;
    uint64_t chunk = grid_number(&overlap->grid, visit->at);

    int added = set_add(&overlap->of_this_rank, chunk);
    if (added <= 0)
        return added;

    bool found;
    if (is_stored(&overlap->setup->stored, visit->at, &found))
        return -1;
    return found ? add_reader(overlap, chunk) : 0;
}

static int walk_rank(struct overlap *overlap, const struct pattern *pattern)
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

static int walk_all_ranks(struct overlap *overlap, const struct pattern *pattern)
{
    struct pattern of_rank = *pattern;

    for (of_rank.partition = 0; of_rank.partition < pattern->partitions; of_rank.partition++)
        if (walk_rank(overlap, &of_rank))
            return -1;
    return 0;
}

int shared_chunks_count(const struct model_setup *setup, const struct pattern *pattern,
                        uint64_t *count)
{
    *count = UNKNOWN;
    if (pattern_visits(pattern, &setup->layout) > MAX_WALKED_VISITS)
        return 0;

    struct overlap overlap = {.setup = setup, .grid = layout_grid(&setup->layout)};
    int result = walk_all_ranks(&overlap, pattern);
    *count = overlap.count;

    map_free(&overlap.of_this_rank);
    map_free(&overlap.of_any_rank);
    map_free(&overlap.of_several_ranks);
    return result;
}

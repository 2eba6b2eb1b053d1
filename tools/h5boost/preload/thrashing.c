#include "thrashing.h"

#include "cache.h"
#include "lock.h"
#include "settings.h"

#define SYSTEM_CALL_BYTES (4 * KIB) /* which could be copied in the time of one */

/* As multiples of a chunk: what HDF5 must have moved for it, and what it would have by the time
 * that all of it is read. Fetching and keeping one costs about four. */
#define LEAST_WASTED_CHUNKS 2
#define LEAST_FORESEEN_CHUNKS 16

/* What HDF5 spends on each chunk of this read, and would again on the next; in bytes. */
static uint64_t cost_per_chunk(const struct served_dataset *dataset,
                               const struct placement *placement, uint64_t chunks)
{
    const struct grid *grid = &dataset->grid;
    uint64_t capacity =
        min_u64(cache_capacity(&dataset->own_cache, &grid->layout), dataset->own_cache.slots);
    if (capacity > 0)
        return chunks > capacity ? grid->chunk_bytes : 0;

    /* It goes round its cache, with a call for each run. */
    struct shape part = {.rank = grid_rank(grid)};
    for (unsigned i = 0; i < part.rank; i++)
        part.dim[i] = min_u64(placement->box.size.dim[i], grid->layout.chunk.dim[i]);

    uint64_t run_bytes = box_run_bytes(&placement->strides, &grid->strides, &part);
    return capped_product(placement->bytes / chunks / run_bytes, SYSTEM_CALL_BYTES);
}

bool thrashes(struct served_dataset *dataset, const struct placement *placement)
{
    const struct grid *grid = &dataset->grid;
    struct overlap overlap;
    overlap_start(&overlap, grid, &placement->box);

    uint64_t chunks = overlap_chunks(&overlap);
    uint64_t touched_bytes = capped_product(chunks, grid->chunk_bytes);
    if (touched_bytes > settings_memory_bytes() / 2)
        return false;

    uint64_t cost = cost_per_chunk(dataset, placement, chunks);
    uint64_t foreseen = capped_product(cost, touched_bytes / placement->bytes);
    if (foreseen < LEAST_FORESEEN_CHUNKS * grid->chunk_bytes)
        return false;

    uint64_t first = grid_number(&grid->counts, overlap.first);
    lock_take();
    if (first != dataset->latest_first_chunk)
        dataset->wasted_bytes = 0;
    dataset->latest_first_chunk = first;
    dataset->wasted_bytes = min_u64(dataset->wasted_bytes + min_u64(cost, MAX_SIZE), MAX_SIZE);

    bool pays = dataset->wasted_bytes >= LEAST_WASTED_CHUNKS * grid->chunk_bytes ||
                cache_find_serial(map_get(&dataset->fetched, first));
    lock_release();
    return pays;
}

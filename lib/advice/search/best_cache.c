#include "advice/search/search.h"

#include <math.h>

/* The hash table: HDF5's manual advises 100 slots for each chunk, and a prime. It may take a
 * quarter of the memory, within fixed bounds. */
#define SLOT_BYTES 8
#define SLOTS_PER_CHUNK 100
#define SLOT_MEMORY_DIVISOR 4
#define SLOTS_ALWAYS_ALLOWED (8 * KIB)
#define SLOTS_ALWAYS_WANTED (64 * KIB)
#define MOST_ADVISED_SLOTS (4 * MIB)

#define SAME_TIME 1.0005    /* a time within this factor of the best has reached it */
#define CLEARLY_BETTER 0.99 /* what another w0 must reach to replace an earlier one */
#define EDGE_PRECISION 100  /* the cliff's edge is found to one part in so many */
#define ROUND_SIZE_STEPS 8  /* a round size is under so many times a power of two */

/* No cache at all is advised where it cuts both the bytes and the time by these factors. */
#define BYPASS_BYTES_GAIN 2.0
#define BYPASS_TIME_GAIN 1.5

/* Never 1, with which the cache can outgrow any limit; 0.99 evicts in nearly the same order. */
static const double w0_choices[] = {USUAL_W0, 0, 0.99};

struct cache_search {
    const struct model_workload *workload;
    uint64_t chunk_bytes;
    double goal_s;
    struct prediction best;
};

/* With this many slots, no two chunks share one. */
static uint64_t distinct_keys(const struct layout *layout)
{
    struct shape grid = layout_grid(layout);
    unsigned bits[MAX_RANK] = {0};
    uint64_t keys = grid.dim[0];

    key_bits(layout, bits);
    for (unsigned i = 1; i < grid.rank; i++)
        keys = capped_product(keys, (uint64_t)1 << bits[i]);
    return keys;
}

uint64_t ample_slots(const struct model_workload *workload, const struct layout *layout,
                     uint64_t capacity)
{
    uint64_t affordable = workload->memory_bytes / SLOT_MEMORY_DIVISOR / SLOT_BYTES;
    uint64_t allowed = min_u64(MOST_ADVISED_SLOTS, max_u64(SLOTS_ALWAYS_ALLOWED, affordable));
    uint64_t wanted = max_u64(SLOTS_ALWAYS_WANTED, capped_product(capacity, SLOTS_PER_CHUNK));
    uint64_t useful = min_u64(wanted, distinct_keys(layout));

    return prime_from(max_u64(USUAL_SLOTS, min_u64(allowed, useful)));
}

/* Makes the cache the best so far if it reaches the goal. Gives 1 if so, 0 if not, or -1. */
static int try_cache(struct cache_search *search, uint64_t bytes, uint64_t slots, double w0)
{
    struct model_setup setup = search->best.setup;
    struct prediction prediction;

    setup.cache = (struct cache){.bytes = bytes, .slots = slots, .w0 = w0};
    if (predict_workload(search->workload, &setup, &prediction))
        return -1;
    if (prediction.io_seconds > search->goal_s * SAME_TIME)
        return 0;

    search->best = prediction;
    return 1;
}

/* Sets the goal: the best that the largest cache does with any w0. */
static int try_largest(struct cache_search *search, uint64_t capacity, uint64_t slots)
{
    search->goal_s = INFINITY;
    for (size_t i = 0; i < COUNT_OF(w0_choices); i++) {
        if (try_cache(search, capacity * search->chunk_bytes, slots, w0_choices[i]) < 0)
            return -1;
        search->goal_s = search->best.io_seconds * CLEARLY_BETTER;
    }

    search->goal_s = search->best.io_seconds;
    return 0;
}

/* Bisects, on a logarithmic scale, for the cliff's edge below the best cache so far. */
static int find_edge(struct cache_search *search, double w0)
{
    uint64_t slots = search->best.setup.cache.slots;
    uint64_t enough = search->best.setup.cache.bytes / search->chunk_bytes;
    uint64_t too_few = 0;

    /* A little less comes first: if that does not do with this w0, it has nothing to offer. */
    uint64_t capacity = enough - 1 - enough / EDGE_PRECISION;
    while (enough - too_few > 1 + enough / EDGE_PRECISION) {
        int reached = try_cache(search, capacity * search->chunk_bytes, slots, w0);
        if (reached < 0)
            return -1;
        if (reached)
            enough = capacity;
        else
            too_few = capacity;

        uint64_t middle = (uint64_t)sqrt((double)(too_few + 1) * (double)(enough - 1));
        capacity = max_u64(too_few + 1, middle);
    }
    return 0;
}

/* A little above the edge, at a size that is easy to type. */
static int round_size_up(struct cache_search *search)
{
    const struct cache *cache = &search->best.setup.cache;
    uint64_t unit = KIB;
    while (cache->bytes / unit >= ROUND_SIZE_STEPS)
        unit *= 2;

    uint64_t rounded = ceil_div(cache->bytes + cache->bytes / EDGE_PRECISION, unit) * unit;
    uint64_t bytes = min_u64(rounded, search->workload->memory_bytes);
    return try_cache(search, bytes, cache->slots, cache->w0) < 0 ? -1 : 0;
}

/* Doubles from the usual number, and stops at the first that does as well as ample ones. */
static int trim_slots(struct cache_search *search)
{
    struct cache ample = search->best.setup.cache;
    uint64_t capacity = ample.bytes / search->chunk_bytes;

    for (uint64_t slots = max_u64(USUAL_SLOTS, capacity); prime_from(slots) < ample.slots;
         slots *= 2) {
        int reached = try_cache(search, ample.bytes, prime_from(slots), ample.w0);
        if (reached)
            return reached < 0 ? -1 : 0;
    }
    return 0;
}

/* A smaller cache may do for these accesses, but setting it would take away what others rely on. */
static int keep_what_it_has(struct cache_search *search)
{
    const struct model_workload *workload = search->workload;
    struct cache least = workload->least_cache;
    least.bytes = min_u64(least.bytes, workload->memory_bytes);

    struct model_setup setup = search->best.setup;
    setup.cache = cache_covering(&setup.cache, &least);
    if (cache_equal(&setup.cache, &search->best.setup.cache))
        return 0;

    /* Other slots make other collisions, so more may be needed. */
    uint64_t ample =
        ample_slots(workload, &setup.layout, cache_capacity(&setup.cache, &setup.layout));
    int reached = try_cache(search, setup.cache.bytes, setup.cache.slots, setup.cache.w0);
    if (reached)
        return reached < 0 ? -1 : 0;

    setup.cache.slots = max_u64(setup.cache.slots, ample);
    return predict_workload(workload, &setup, &search->best);
}

/* Slivers of unfiltered chunks that are not used again are best read with no cache at all. */
static int try_no_cache(struct cache_search *search, uint64_t *edge_bytes)
{
    struct model_setup setup = search->best.setup;
    struct prediction bypassed;

    setup.cache = (struct cache){.bytes = 0, .slots = USUAL_SLOTS, .w0 = USUAL_W0};
    if (predict_workload(search->workload, &setup, &bypassed))
        return -1;

    if (bypassed.moved_bytes < search->best.moved_bytes / BYPASS_BYTES_GAIN &&
        bypassed.seconds < search->best.seconds / BYPASS_TIME_GAIN) {
        search->best = bypassed;
        *edge_bytes = 0;
    }
    return 0;
}

static int shrink(struct cache_search *search, uint64_t *edge_bytes)
{
    for (size_t i = 0; i < COUNT_OF(w0_choices); i++)
        if (find_edge(search, w0_choices[i]))
            return -1;
    *edge_bytes = search->best.setup.cache.bytes;

    if (round_size_up(search) || trim_slots(search) || keep_what_it_has(search))
        return -1;
    return search->best.setup.layout.filtered ? 0 : try_no_cache(search, edge_bytes);
}

int best_cache(const struct model_workload *workload, const struct model_setup *setup,
               struct prediction *best, uint64_t *edge_bytes)
{
    const struct layout *layout = &setup->layout;
    struct cache_search search = {
        .workload = workload,
        .chunk_bytes = layout_chunk_bytes(layout),
        .best.setup = *setup,
    };

    uint64_t affordable =
        min_u64(workload->memory_bytes / search.chunk_bytes, layout_chunks(layout));
    uint64_t slots = ample_slots(workload, layout, affordable);
    uint64_t capacity = min_u64(affordable, slots);
    if (try_largest(&search, capacity, slots))
        return -1;

    uint64_t edge = 0;
    if (capacity > 0 ? shrink(&search, &edge) : keep_what_it_has(&search))
        return -1;

    *best = search.best;
    if (edge_bytes)
        *edge_bytes = edge;
    return 0;
}

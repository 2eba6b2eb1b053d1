#include "advice/advice.h"

#include <math.h>

#define USUAL_SLOTS 521
#define SLOT_BYTES 8
#define SAME 1.0005 /* an outcome within this of the best has reached it */

/* Never 1, with which the cache can outgrow any limit; 0.99 evicts in nearly the same order. */
static const double policies[] = {0.75, 0, 0.99};

static uint64_t prime_from(uint64_t number)
{
    for (number |= 1;; number += 2) {
        uint64_t divisor = 3;
        while (divisor * divisor <= number && number % divisor)
            divisor += 2;
        if (divisor * divisor > number)
            return number;
    }
}

uint64_t ample_slots(const struct chunk_workload *problem, const struct layout *layout,
                     uint64_t capacity)
{
    struct shape grid = layout_grid(layout);
    unsigned bits[MAX_RANK];
    uint64_t keys = grid.dim[0],
             most = min_u64(4 * MIB, max_u64(8 * KIB, problem->memory_bytes / 4 / SLOT_BYTES));
    key_bits(layout, bits);
    for (unsigned i = 1; i < grid.rank; i++)
        keys = capped_product(keys, (uint64_t)1 << bits[i]);
    return prime_from(
        max_u64(USUAL_SLOTS,
                min_u64(min_u64(keys, most), max_u64(64 * KIB, capped_product(capacity, 100)))));
}

struct search {
    const struct chunk_workload *problem;
    uint64_t chunk_bytes;
    double goal;
    struct prediction best;
};

/* Keeps the cache if it reaches the goal. Gives 1 if so, 0 or -1. */
static int attempt(struct search *search, uint64_t bytes, uint64_t slots, double w0)
{
    struct prediction outcome;
    struct model_setup setup = search->best.setup;
    setup.cache = (struct cache){bytes, slots, w0};
    if (predict_workload(search->problem, &setup, &outcome))
        return -1;
    if (outcome.io_seconds > search->goal * SAME)
        return 0;
    search->best = outcome;
    return 1;
}

/* Finds the cliff's edge below the best cache so far, to a chunk or to 1%. */
static int shrink(struct search *search, double w0)
{
    uint64_t high = search->best.setup.cache.bytes / search->chunk_bytes, low = 0,
             slots = search->best.setup.cache.slots;
    /* If a little less does not do with this policy, it has nothing to offer. */
    for (uint64_t capacity = high - 1 - high / 100; high - low > 1 + high / 100;
         capacity = max_u64(low + 1, (uint64_t)sqrt((double)(low + 1) * (double)(high - 1)))) {
        int reached = attempt(search, capacity * search->chunk_bytes, slots, w0);
        if (reached < 0)
            return -1;
        *(reached ? &high : &low) = capacity;
    }
    return 0;
}

/* A little above the edge, at a size that is easy to type. */
static uint64_t rounded_up(uint64_t bytes)
{
    uint64_t unit = KIB;
    while (bytes / unit >= 8)
        unit *= 2;
    return ceil_div(bytes + bytes / 100, unit) * unit;
}

static int settle(struct search *search)
{
    const struct cache *cache = &search->best.setup.cache;
    uint64_t ample = cache->slots;
    int reached = attempt(search, min_u64(rounded_up(cache->bytes), search->problem->memory_bytes),
                          ample, cache->w0);
    uint64_t capacity = cache->bytes / search->chunk_bytes;
    for (uint64_t slots = max_u64(USUAL_SLOTS, capacity);
         reached >= 0 && cache->slots == ample && prime_from(slots) < ample; slots *= 2)
        reached = attempt(search, cache->bytes, prime_from(slots), cache->w0);
    return reached < 0 ? -1 : 0;
}

int advise_cache(const struct chunk_workload *problem, const struct model_setup *setup,
                 struct prediction *best, uint64_t *edge_bytes)
{
    const struct layout *layout = &setup->layout;
    struct search search = {problem, layout_chunk_bytes(layout), INFINITY, {.setup = *setup}};
    uint64_t most = min_u64(problem->memory_bytes / search.chunk_bytes, layout_chunks(layout)),
             slots = ample_slots(problem, layout, most);
    most = min_u64(most, slots);
    for (size_t i = 0; i < COUNT_OF(policies); i++) {
        if (attempt(&search, most * search.chunk_bytes, slots, policies[i]) < 0)
            return -1;
        search.goal = search.best.io_seconds * 0.99; /* another policy has to be clearly better */
    }
    search.goal = search.best.io_seconds;
    for (size_t i = 0; most && i < COUNT_OF(policies); i++)
        if (shrink(&search, policies[i]))
            return -1;
    *edge_bytes = search.best.setup.cache.bytes;
    if (most && settle(&search))
        return -1;
    *best = search.best;
    if (layout->filtered || !most)
        return 0;

    /* Slivers of unfiltered chunks that are not used again are best read with no cache at all. */
    struct prediction bypassed;
    search.best.setup.cache = (struct cache){0, USUAL_SLOTS, policies[0]};
    if (predict_workload(problem, &search.best.setup, &bypassed))
        return -1;
    if (bypassed.moved_bytes < best->moved_bytes / 2 && bypassed.seconds < best->seconds / 1.5) {
        *best = bypassed;
        *edge_bytes = 0;
    }
    return 0;
}

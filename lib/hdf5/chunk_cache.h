/* The settings of a dataset's chunk cache. */
#ifndef HDF5_CHUNK_CACHE_H
#define HDF5_CHUNK_CACHE_H

#include "base/numbers.h"

#define MAX_SLOTS ((uint64_t)1 << 28)

/* The defaults of HDF5 1.x. */
#define USUAL_CACHE_BYTES MIB
#define USUAL_SLOTS 521
#define USUAL_W0 0.75
#define SIEVE_BYTES (64 * KIB)

struct cache {
    uint64_t bytes;
    uint64_t slots;
    double w0;
};

/* What a version of HDF5 does with it: see cache_rules_of. */
struct cache_rules {
    /* Of the buffer that bypassed chunks go through; 0 if just the selection moves. */
    uint64_t sieve_bytes;
    bool caches_unallocated;
};

/* `cache`, with no fewer bytes or slots than `other`. */
static inline struct cache cache_covering(const struct cache *cache, const struct cache *other)
{
    return (struct cache){
        .bytes = max_u64(cache->bytes, other->bytes),
        .slots = max_u64(cache->slots, other->slots),
        .w0 = cache->w0,
    };
}

static inline bool cache_equal(const struct cache *a, const struct cache *b)
{
    return a->bytes == b->bytes && a->slots == b->slots && a->w0 == b->w0;
}

#endif

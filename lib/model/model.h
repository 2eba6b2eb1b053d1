/* HDF5's chunk cache, in memory. doc/method.md states the rules that it follows. */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include "access/visit.h"

/* What the file holds before the first access. */
struct stored_chunks {
    enum { STORED_ALL, STORED_SOME, STORED_NONE } extent;

    double fraction;   /* of the chunks that are there, where some are */
    double size_ratio; /* a typical chunk's stored size over its full size */
    /* The stored size of one chunk, 0 if it has none. Without this, filtered sizes are estimates.
     */
    int (*bytes)(void *context, const uint64_t *at, uint64_t *bytes);
    void *context;
    bool sizes_unknown; /* `bytes` tells only whether there is a chunk */
};

struct model_setup {
    struct layout layout; /* with the largest extent that the dataset reaches */
    struct cache cache;
    struct cache_rules rules;
    struct stored_chunks stored;
    bool counts_pieces;
    uint64_t visit_limit; /* it has had enough after so many visits to chunks; 0 for never */
    /* Unless NULL, told of each read from the file. */
    void (*on_read)(void *context, const uint64_t *at, uint64_t calls);
    void *context;
};

/* NULL on failure. Its memory follows the cache, and the number of new chunks that are written. */
struct consumer *model_new(const struct model_setup *setup);

/* The bits that each axis takes in a chunk's key, and that key, whose remainder is its slot. */
void key_bits(const struct layout *layout, unsigned *bits);

static inline uint64_t chunk_key(unsigned rank, const unsigned *bits, const uint64_t *at)
{
    uint64_t key = 0;
    for (unsigned i = 0; i < rank; i++)
        key = key << bits[i] ^ at[i];
    return key;
}

#endif

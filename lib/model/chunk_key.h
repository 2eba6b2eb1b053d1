/* HDF5's hash of a chunk's place in the grid. The key's remainder is the chunk's cache slot. */
#ifndef MODEL_CHUNK_KEY_H
#define MODEL_CHUNK_KEY_H

#include "dataset/layout.h"

/* The bits that each axis takes in a key. */
static inline void key_bits(const struct layout *layout, unsigned *bits)
{
    for (unsigned i = 0; i < layout->chunk.rank; i++)
        bits[i] = ceil_log2(ceil_div(layout->shape.dim[i], layout->chunk.dim[i]));
}

/* The coordinates one after another, with the first axis most significant. */
static inline uint64_t chunk_key(unsigned rank, const unsigned *bits, const uint64_t *at)
{
    uint64_t key = 0;

    for (unsigned i = 0; i < rank; i++)
        key = (key << bits[i]) ^ at[i];
    return key;
}

#endif

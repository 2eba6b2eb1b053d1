/* What the chunk cache knows of a dataset, and its own settings. */
#ifndef ACCESS_LAYOUT_H
#define ACCESS_LAYOUT_H

#include "cli/numbers.h"

#define MAX_CHUNK_BYTES (4 * GIB - 1) /* HDF5's own limit before 2.0 */
#define MAX_SLOTS ((uint64_t)1 << 28)

struct layout {
    struct shape shape, chunk; /* the chunk has rank 0 unless the dataset is chunked */
    uint64_t element_bytes;    /* in the file */
    bool filtered;
    bool raw_edges; /* partial edge chunks skip the filters */
    bool fills;     /* new chunks are given the fill value */
};

struct cache {
    uint64_t bytes, slots;
    double w0;
};

/* Where versions of HDF5 differ in what they cache and move. */
struct habits {
    uint64_t sieve_bytes; /* of the buffer that bypassed chunks go through; 0 if just the selection moves */
    bool caches_unallocated;
};

static inline uint64_t layout_bytes(const struct layout *layout)
{
    return times(shape_elements(&layout->shape), layout->element_bytes);
}

static inline uint64_t layout_chunk_bytes(const struct layout *layout)
{
    return times(shape_elements(&layout->chunk), layout->element_bytes);
}

/* The number of chunks along each axis. */
static inline struct shape layout_grid(const struct layout *layout)
{
    struct shape grid = {.rank = layout->chunk.rank};
    for (unsigned i = 0; i < grid.rank; i++)
        grid.dim[i] = ceil_div(layout->shape.dim[i], layout->chunk.dim[i]);
    return grid;
}

static inline uint64_t layout_chunks(const struct layout *layout)
{
    struct shape grid = layout_grid(layout);
    return shape_elements(&grid);
}

/* The extent, along one axis, of the part of a chunk that lies inside the dataset. */
static inline uint64_t layout_inside(const struct layout *layout, unsigned axis, uint64_t at)
{
    return min_u64(layout->chunk.dim[axis], layout->shape.dim[axis] - at * layout->chunk.dim[axis]);
}

static inline uint64_t cache_capacity(const struct cache *cache, const struct layout *layout)
{
    return cache->slots ? cache->bytes / layout_chunk_bytes(layout) : 0;
}

#endif

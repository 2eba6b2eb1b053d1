/* The geometry of a dataset: all that its chunk cache knows of it. */
#ifndef DATASET_LAYOUT_H
#define DATASET_LAYOUT_H

#include "hdf5/versions.h"

struct layout {
    struct shape shape;
    struct shape chunk;     /* of rank 0 unless the dataset is chunked */
    uint64_t element_bytes; /* in the file */
    bool filtered;
    bool raw_edges; /* partial edge chunks skip the filters */
    bool fills;     /* new chunks are given the fill value */
};

/* What a chunk may decode to. At the dataset's edge, a writer of direct chunks may leave out the
 * rows that hold no element, or all that follows the last element. */
struct plain_sizes {
    uint64_t whole, in_rows, to_last_element;
};

static inline uint64_t layout_bytes(const struct layout *layout)
{
    return capped_product(shape_elements(&layout->shape), layout->element_bytes);
}

static inline uint64_t layout_chunk_bytes(const struct layout *layout)
{
    return capped_product(shape_elements(&layout->chunk), layout->element_bytes);
}

/* The number of chunks along each axis. */
static inline struct shape layout_grid(const struct layout *layout)
{
    struct shape grid = {.rank = layout->chunk.rank};

    for (unsigned i = 0; i < grid.rank; i++)
        grid.dim[i] = ceil_div(layout->shape.dim[i], layout->chunk.dim[i]);
    return grid;
}

/* A chunk's row-major number in a grid. */
static inline uint64_t grid_number(const struct shape *grid, const uint64_t *at)
{
    uint64_t number = 0;

    for (unsigned i = 0; i < grid->rank; i++)
        number = number * grid->dim[i] + at[i]; /* NOLINT(*core.*): `at` has the grid's rank */
    return number;
}

/* The reverse of grid_number. */
static inline void grid_place(const struct shape *grid, uint64_t number, uint64_t *at)
{
    for (unsigned i = grid->rank; i-- > 0;) {
        at[i] = number % grid->dim[i];
        number /= grid->dim[i];
    }
}

static inline uint64_t layout_chunks(const struct layout *layout)
{
    struct shape grid = layout_grid(layout);

    return shape_elements(&grid);
}

/* The bytes of all chunks that lie beyond the dataset's edges, before filtering. */
static inline uint64_t layout_padding_bytes(const struct layout *layout)
{
    return capped_product(layout_chunks(layout), layout_chunk_bytes(layout)) - layout_bytes(layout);
}

/* The extent, along one axis, of the part of a chunk that lies inside the dataset. */
static inline uint64_t layout_inside(const struct layout *layout, unsigned axis, uint64_t at)
{
    return min_u64(layout->chunk.dim[axis], layout->shape.dim[axis] - at * layout->chunk.dim[axis]);
}

/* How many chunks a cache holds. */
static inline uint64_t cache_capacity(const struct cache *cache, const struct layout *layout)
{
    return cache->slots ? cache->bytes / layout_chunk_bytes(layout) : 0;
}

#endif

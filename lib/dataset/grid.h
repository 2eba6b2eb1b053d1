/* A dataset cut into chunks, which are numbered in row-major order. */
#ifndef DATASET_GRID_H
#define DATASET_GRID_H

#include "codec/box.h"
#include "dataset/layout.h"

struct grid {
    struct layout layout;
    struct shape counts; /* of chunks along each axis */
    struct strides strides;
    size_t chunk_bytes;

    /* Along an axis where it is not 0, the chunks start anew after so many elements, and the last
     * one before that may be partial. HDF5's own chunks have none. */
    uint64_t period[MAX_RANK];
    uint64_t chunks_per_period[MAX_RANK];
};

/* The layout has at least one axis and one element. `period` may be NULL. */
void grid_make(struct grid *grid, const struct layout *layout, const struct shape *period);

static inline unsigned grid_rank(const struct grid *grid)
{
    return grid->counts.rank;
}

static inline uint64_t grid_chunks(const struct grid *grid)
{
    return shape_elements(&grid->counts);
}

static inline bool grid_has_place(const struct grid *grid, const uint64_t *at)
{
    for (unsigned i = 0; i < grid_rank(grid); i++)
        if (at[i] >= grid->counts.dim[i])
            return false;
    return true;
}

/* The place, along one axis, of the chunk that has that element. */
static inline uint64_t grid_place_along(const struct grid *grid, unsigned axis, uint64_t element)
{
    uint64_t period = grid->period[axis];
    uint64_t length = grid->layout.chunk.dim[axis];

    if (period == 0)
        return element / length;
    return element / period * grid->chunks_per_period[axis] + element % period / length;
}

/* The first element of the chunk at that place. After the last chunk, it is the dataset's end. */
static inline uint64_t grid_start_along(const struct grid *grid, unsigned axis, uint64_t place)
{
    uint64_t length = grid->layout.chunk.dim[axis];
    uint64_t start = place * length;

    if (grid->period[axis] != 0) {
        uint64_t per_period = grid->chunks_per_period[axis];
        start = place / per_period * grid->period[axis] + place % per_period * length;
    }
    return min_u64(start, grid->layout.shape.dim[axis]);
}

/* The elements of the dataset that a chunk holds. */
void grid_box(const struct grid *grid, uint64_t number, struct box *box);

/* Whether a chunk with that box has room that no element takes. */
static inline bool grid_box_is_partial(const struct grid *grid, const struct box *box)
{
    return !shape_equal(&box->size, &grid->layout.chunk);
}

/* A walk over the places of the chunks that a box touches. */
struct overlap {
    unsigned rank;
    uint64_t first[MAX_RANK], last[MAX_RANK], at[MAX_RANK];
};

void overlap_start(struct overlap *overlap, const struct grid *grid, const struct box *box);

static inline uint64_t overlap_chunks(const struct overlap *overlap)
{
    uint64_t chunks = 1;

    for (unsigned i = 0; i < overlap->rank; i++)
        chunks *= overlap->last[i] - overlap->first[i] + 1;
    return chunks;
}

/* Moves on along the first so many axes. False after the last place. */
static inline bool overlap_step(struct overlap *overlap, unsigned axes)
{
    for (unsigned i = axes; i-- > 0;) {
        if (overlap->at[i] < overlap->last[i]) {
            overlap->at[i]++;
            return true;
        }
        overlap->at[i] = overlap->first[i];
    }
    return false;
}

/* The part of the box that lies in the chunk where the walk is. */
static inline void overlap_part(const struct overlap *overlap, const struct grid *grid,
                                const struct box *box, struct box *part)
{
    part->size.rank = overlap->rank;

    for (unsigned i = 0; i < overlap->rank; i++) {
        uint64_t end = grid_start_along(grid, i, overlap->at[i] + 1);
        part->start[i] = max_u64(box->start[i], grid_start_along(grid, i, overlap->at[i]));
        part->size.dim[i] = min_u64(box->start[i] + box->size.dim[i], end) - part->start[i];
    }
}

/* The layout with chunks that are runs of the dataset in row-major order: whole multiples of `unit`
 * along each axis, or of one element for NULL, and of at most so many bytes if they can be. */
struct layout layout_in_runs(const struct layout *layout, const struct shape *unit,
                             uint64_t most_bytes);

#endif

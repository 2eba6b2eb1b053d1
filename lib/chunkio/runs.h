/* A list of points or blocks, as runs of elements that each lie in one chunk. */
#ifndef CHUNKIO_RUNS_H
#define CHUNKIO_RUNS_H

#include "chunkio/selection.h"
#include "dataset/grid.h"

/* Its numbers are row-major, and count only the listed axes. */
struct selected_run {
    uint64_t chunk;
    uint64_t chunk_offset; /* in bytes */
    uint64_t length;       /* along the last listed axis */
    uint64_t preceding;    /* the sum of the lengths before it in HDF5's order */
};

struct runs_of_list {
    /* The listed axes. Along the others, all items are as wide as the bounds. */
    unsigned first_axis, last_axis;
    struct box bounds;

    struct selected_run *runs; /* by chunk; for the caller to free, even after a failure */
    size_t count;
    uint64_t chunks, length; /* of them all */
};

int runs_make(struct runs_of_list *list, const struct grid *grid,
              const struct selection *selection);

/* The number that runs give the chunk at that place, and the reverse for the listed axes. */
uint64_t runs_chunk_number(const struct runs_of_list *list, const struct grid *grid,
                           const uint64_t *at);
void runs_chunk_place(const struct runs_of_list *list, const struct grid *grid, uint64_t number,
                      uint64_t *at);

/* The index of the first whose chunk is not below that one; or their count. */
size_t runs_find(const struct runs_of_list *list, uint64_t chunk);

#endif

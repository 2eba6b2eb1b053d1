/* For the plots: how often a workload's first stream reads each chunk, by the model. */
#ifndef CHUNK_READ_MAP_H
#define CHUNK_READ_MAP_H

#include "workload.h"

#define MAX_MAP_CELLS 48 /* along each side */

/* One side of the map. */
struct map_side {
    unsigned axis;        /* of the dataset */
    uint64_t chunks;      /* along it */
    uint64_t cell_chunks; /* in each cell but the last */
    uint64_t cells;
};

/* The grid of chunks, seen along all but its two longest axes. With only one axis, both sides have
 * it, and the map is one cell high. */
struct read_map {
    const char *name;  /* in the current arena */
    uint64_t accesses; /* that were modelled */
    bool sampled;      /* the stream has more */

    struct map_side down;
    struct map_side across;
    double reads_per_chunk[MAX_MAP_CELLS][MAX_MAP_CELLS]; /* [down][across] */
};

int read_map_model(const struct chunk_workload *workload, struct read_map *map);

#endif

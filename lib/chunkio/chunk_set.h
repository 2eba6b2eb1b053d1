/* Which of a grid's chunks are stored. Memory goes with the stored ones, and all take none. */
#ifndef CHUNKIO_CHUNK_SET_H
#define CHUNKIO_CHUNK_SET_H

#include "base/map.h"
#include "dataset/grid.h"

#define NO_CHUNK UINT64_MAX

/* A zeroed one is empty. */
struct chunk_set {
    uint64_t count;

    /* private: without words, the members are 0 to count - 1 */
    struct chunk_word *words;
    size_t word_count;
};

static inline struct chunk_set chunk_set_all(const struct grid *grid)
{
    return (struct chunk_set){.count = grid_chunks(grid)};
}

/* From numbers that were gathered with set_add, which this frees. */
int chunk_set_take(struct chunk_set *set, struct map *numbers);

/* The chunks of another grid that have any element of these. */
int chunk_set_project(const struct chunk_set *set, const struct grid *grid,
                      const struct grid *other_grid, struct chunk_set *projected);

/* The first member that is not below `number`, or NO_CHUNK. */
uint64_t chunk_set_next(const struct chunk_set *set, uint64_t number);

static inline bool chunk_set_has(const struct chunk_set *set, uint64_t number)
{
    return chunk_set_next(set, number) == number;
}

/* How many members are below this one, and the reverse. */
uint64_t chunk_set_index(const struct chunk_set *set, uint64_t member);
uint64_t chunk_set_member(const struct chunk_set *set, uint64_t index);

/* Calls `each` for the members that have any element of the box, until it gives other than 0, and
 * gives that. */
int chunk_set_each_in(const struct chunk_set *set, const struct grid *grid, const struct box *box,
                      int (*each)(void *context, uint64_t number), void *context);

void chunk_set_free(struct chunk_set *set);

#endif

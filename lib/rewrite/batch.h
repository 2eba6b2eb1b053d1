/* Chunks of a new grid, put together in memory from the chunks of a store. */
#ifndef REWRITE_BATCH_H
#define REWRITE_BATCH_H

#include "chunkio/chunk_workers.h"
#include "codec/value_sum.h"
#include "rewrite/store.h"

/* What its lists take, at most, for each new chunk and for each of the store's. */
#define BYTES_PER_BATCHED_CHUNK 80
#define BYTES_PER_BATCHED_SOURCE 24

struct batch {
    const struct store *source;
    const struct grid *grid;

    /* The new chunks. Once they are loaded, they lie end to end in `plain`. */
    uint64_t *numbers;
    size_t count, capacity;
    uint8_t *plain;

    /* The store's chunks that they need. */
    uint64_t *sources;
    size_t source_count;

    /* private */
    struct map places; /* from a new chunk's number to its index plus one */
    size_t source_capacity;
    struct map source_set;
};

/* With room for so many new chunks. batch_free is due even after a failure. */
int batch_make(struct batch *batch, const struct store *source, const struct grid *grid,
               size_t capacity);

/* Adds a new chunk, for which there must be room. */
int batch_add_chunk(struct batch *batch, uint64_t number);

/* Adds the store's chunks that a box needs. The boxes must cover all the new chunks. */
int batch_add_sources(struct batch *batch, const struct box *box);

/* Whether the box would add more than so many of them. */
bool batch_lacks_more_than(const struct batch *batch, const struct box *box, uint64_t most);

/* Gives the new chunks their values. With a summer, adds to `sum` the source chunks whose first
 * element is in a new chunk, so that over all batches each counts once. */
int batch_load(struct batch *batch, struct chunk_workers *workers,
               const struct value_summer *summer, uint64_t *sum);

void batch_clear(struct batch *batch);
void batch_free(struct batch *batch);

#endif

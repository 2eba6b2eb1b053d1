/* A selection, cut into its pieces in a grid's chunks, and the copying between those and a buffer.
 * Once they are made, any number of threads may copy. */
#ifndef CHUNKIO_PIECES_H
#define CHUNKIO_PIECES_H

#include "base/buffer.h"
#include "chunkio/selection.h"
#include "dataset/grid.h"

struct pieces {
    const struct grid *grid;
    const struct selection *selection;
    uint8_t *buffer;
    bool buffer_is_new; /* so that its pages come quicker in one go than by faults */

    /* private */
    struct strides in_buffer, in_chunk;

    /* A list is kept as runs along one axis. Along the later ones, all its items are alike. */
    unsigned run_axis;
    struct box bounds;
    struct selected_run *runs;
    size_t run_count;
};

/* The selection lies within the grid and is not empty, and its blocks do not overlap. The buffer
 * has its elements in HDF5's order: row by row, or points as they are listed. They are packed,
 * unless a regular one is given `strides`. pieces_free is due even after a failure. */
int pieces_make(struct pieces *pieces, const struct grid *grid, const struct selection *selection,
                void *buffer, const struct strides *strides);

void pieces_free(struct pieces *pieces);

/* A walk over the places of the chunks that have a piece, in their order. The second is false after
 * the last. */
void pieces_first(const struct pieces *pieces, uint64_t *at);
bool pieces_next(const struct pieces *pieces, uint64_t *at);

/* The rest is for a place that the walk gives. */

uint64_t piece_elements(const struct pieces *pieces, const uint64_t *at);

/* From the chunk to the buffer. Gives the chunk's bytes from the first that it took to the last. */
struct span piece_scatter(const struct pieces *pieces, const uint64_t *at, const uint8_t *chunk);

/* From the buffer to the chunk. */
void piece_gather(const struct pieces *pieces, const uint64_t *at, uint8_t *chunk);

/* Sets its elements in the buffer to `value`, or to zeros for NULL. */
void piece_fill(const struct pieces *pieces, const uint64_t *at, const void *value);

#endif

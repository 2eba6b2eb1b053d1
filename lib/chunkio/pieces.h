/* A selection, cut into its pieces in a grid's chunks, and the copying between those and a buffer.
 * Once they are made, any number of threads may copy. */
#ifndef CHUNKIO_PIECES_H
#define CHUNKIO_PIECES_H

#include "base/buffer.h"
#include "chunkio/runs.h"
#include "codec/convert.h"

struct pieces {
    const struct grid *grid;
    const struct selection *selection;
    bool buffer_is_new; /* so that its pages come quicker in one go than by faults */

    /* private */
    uint8_t *buffer;
    const struct conversion *conversion;
    struct strides in_buffer, in_chunk;
    struct runs_of_list list;
};

/* The selection lies within the grid and is not empty, and its blocks do not overlap. pieces_free
 * is due even after a failure. */
int pieces_make(struct pieces *pieces, const struct grid *grid, const struct selection *selection);

/* Before any copying. The buffer has the elements in HDF5's order: row by row, or points as they
 * are listed. They are packed, unless a regular selection is given `strides`. */
void pieces_aim(struct pieces *pieces, void *buffer, size_t element_bytes,
                const struct strides *strides);

/* From then on, scattering and filling convert the chunks' elements to the buffer's. */
static inline void pieces_convert(struct pieces *pieces, const struct conversion *conversion)
{
    pieces->conversion = conversion;
}

void pieces_free(struct pieces *pieces);

/* How many chunks have a piece. */
uint64_t pieces_count(const struct pieces *pieces);

/* A walk over the places of the chunks that have a piece, in their order. The second is false after
 * the last. */
void pieces_first(const struct pieces *pieces, uint64_t *at);
bool pieces_next(const struct pieces *pieces, uint64_t *at);

/* The rest is for a place that the walk gives, once they are aimed. */

uint64_t piece_elements(const struct pieces *pieces, const uint64_t *at);

/* From the chunk to the buffer. Gives the chunk's bytes from the first that it took to the last. */
struct span piece_scatter(const struct pieces *pieces, const uint64_t *at, const uint8_t *chunk);

/* From the buffer to the chunk. */
void piece_gather(const struct pieces *pieces, const uint64_t *at, uint8_t *chunk);

/* Sets its elements in the buffer to a chunk's `value`; unless they are converted, NULL is zero. */
void piece_fill(const struct pieces *pieces, const uint64_t *at, const void *value);

#endif

/* New chunk shapes that serve the reads which the old layout served well.
 *
 * Nothing is known of a file's readers but what its layout favours. Chunks favour the axes along
 * which they are long, and contiguous data favours runs in row-major order. */
#include "shrink/internal.h"

#include <math.h>

/* HDF5 fetches this much for the smallest read of contiguous data. */
#define GOOD_CHUNK_BYTES (64 * KIB)

/* To decode more than this would be felt in a small read, and gains little. */
#define MOST_NEW_CHUNK_BYTES (256 * KIB)

/* It is decoded in about the time of the call that reads it, and its entry in the index is small
 * beside it. */
#define LEAST_CHUNK_BYTES (6 * KIB)

/* From this size on, a frame or a row is a read of its own, and shares no chunk with the next. */
#define LEAST_FRAME_BYTES (16 * KIB)

#define TINY_CHUNK_BYTES KIB
#define TINY_STORED_BYTES 256

/* Gives false once no axis of those can grow. */
static bool double_chunk(struct layout *layout, const struct shape *favoured, uint64_t wanted_bytes)
{
    bool has_grown = false;

    for (unsigned i = layout->chunk.rank; i-- > 0 && layout_chunk_bytes(layout) < wanted_bytes;) {
        if (favoured->dim[i] > 1 && layout->chunk.dim[i] < layout->shape.dim[i]) {
            layout->chunk.dim[i] = min_u64(2 * layout->chunk.dim[i], layout->shape.dim[i]);
            has_grown = true;
        }
    }
    return has_grown;
}

static struct layout within_shape(const struct layout *present)
{
    struct layout layout = *present;

    for (unsigned i = 0; i < layout.chunk.rank; i++)
        layout.chunk.dim[i] = min_u64(layout.chunk.dim[i], layout.shape.dim[i]);
    return layout;
}

/* The axes along which the chunks are long grow first, and in step. The others grow only as far as
 * they must, the last first. */
static struct layout grown(const struct layout *present)
{
    struct layout layout = within_shape(present);
    while (double_chunk(&layout, &present->chunk, GOOD_CHUNK_BYTES))
        continue;

    uint64_t wanted_bytes =
        shape_elements(&present->chunk) == 1 ? GOOD_CHUNK_BYTES : LEAST_CHUNK_BYTES;
    for (unsigned i = layout.chunk.rank; i-- > 0;) {
        struct shape axis = {.rank = layout.chunk.rank};
        axis.dim[i] = 2;
        while (double_chunk(&layout, &axis, wanted_bytes))
            continue;
    }
    return layout;
}

struct shape chunk_shared_evenly(const struct layout *layout)
{
    struct shape chunk = layout->chunk, grid = layout_grid(layout);

    for (unsigned i = 0; i < grid.rank; i++)
        if (grid.dim[i] > 1)
            chunk.dim[i] = ceil_div(layout->shape.dim[i], grid.dim[i]);
    return chunk;
}

struct layout layout_evenly_chunked(const struct layout *present)
{
    struct layout layout = grown(present);

    layout.chunk = chunk_shared_evenly(&layout);
    return layout;
}

bool chunks_are_tiny(const struct layout *layout, uint64_t chunks, uint64_t stored_bytes)
{
    uint64_t chunk_bytes = layout_chunk_bytes(layout);

    return chunks > 1 && chunk_bytes < LEAST_CHUNK_BYTES &&
           (chunk_bytes <= TINY_CHUNK_BYTES || stored_bytes / chunks <= TINY_STORED_BYTES);
}

/* Along an axis that can grow they stay long enough not to be tiny when it does. */
struct shape chunk_within_shape(const struct dataset *dataset)
{
    const struct shape *present = &dataset->layout.chunk;
    struct layout layout = within_shape(&dataset->layout);

    for (unsigned i = 0; i < present->rank; i++) {
        uint64_t most = min_u64(present->dim[i], dataset->max_shape.dim[i]);
        while (layout.chunk.dim[i] < most && layout_chunk_bytes(&layout) < LEAST_CHUNK_BYTES)
            layout.chunk.dim[i] = min_u64(2 * layout.chunk.dim[i], most);
    }
    return layout.chunk;
}

/* A chunk is stored in about what a small read fetched. */
static uint64_t good_bytes_for(double stored_share)
{
    uint64_t bytes = GOOD_CHUNK_BYTES;
    if (stored_share == REPEATING_FRAMES)
        return USUAL_CACHE_BYTES;

    while (bytes < MOST_NEW_CHUNK_BYTES &&
           M_SQRT2 * stored_share * (double)bytes < (double)GOOD_CHUNK_BYTES)
        bytes *= 2;
    return bytes;
}

/* Of a box that is read in row-major order. */
static struct shape run_of(const struct shape *box, uint64_t element_bytes, double stored_share)
{
    struct layout whole = {.shape = *box, .element_bytes = element_bytes};
    unsigned first = 0;
    while (first + 1 < box->rank && box->dim[first] == 1)
        first++;

    uint64_t most_bytes = good_bytes_for(stored_share);
    uint64_t frame_bytes = layout_bytes(&whole) / box->dim[first];
    if (frame_bytes >= LEAST_FRAME_BYTES && stored_share != REPEATING_FRAMES)
        most_bytes = min_u64(most_bytes, frame_bytes);
    return layout_in_runs(&whole, NULL, most_bytes).chunk;
}

/* The axis of which a chunk spans least; or its rank, if it is a run of the data. */
static unsigned least_favoured_axis(const struct layout *layout)
{
    unsigned least = layout->chunk.rank;
    bool is_run = true;

    for (unsigned i = 0; i < layout->chunk.rank; i++) {
        is_run &= least == layout->chunk.rank || layout->chunk.dim[i] >= layout->shape.dim[i];
        if (layout->chunk.dim[i] > 1 &&
            (least == layout->chunk.rank ||
             (double)layout->chunk.dim[i] / (double)layout->shape.dim[i] <
                 (double)layout->chunk.dim[least] / (double)layout->shape.dim[least]))
            least = i;
    }
    return is_run ? layout->chunk.rank : least;
}

/* It stays long where it is longest for its dataset, as a chunk of time series does. */
static struct shape cut_down(struct layout layout, double stored_share)
{
    uint64_t most_bytes = good_bytes_for(stored_share);

    for (unsigned axis; layout_chunk_bytes(&layout) > most_bytes;) {
        if ((axis = least_favoured_axis(&layout)) == layout.chunk.rank)
            return run_of(&layout.chunk, layout.element_bytes, stored_share);
        layout.chunk.dim[axis] = ceil_div(layout.chunk.dim[axis], 2);
    }
    return layout.chunk;
}

/* HDF5 reads a part of a plain chunk that passes its cache just as it does contiguous data. Under a
 * filter it would decode all of that chunk for each read. */
struct shape chunk_to_compress(const struct dataset *dataset, double stored_share)
{
    struct layout layout = dataset->layout;
    if (dataset->storage != STORAGE_CHUNKED)
        return run_of(&layout.shape, layout.element_bytes, stored_share);
    if (layout.filtered)
        return layout.chunk;

    bool is_mostly_padding = layout_padding_bytes(&layout) > layout_bytes(&layout);
    if (is_mostly_padding || layout_chunk_bytes(&layout) > USUAL_CACHE_BYTES)
        layout.chunk = chunk_within_shape(dataset);
    if (is_mostly_padding)
        layout.chunk = chunk_shared_evenly(&layout);
    return layout_chunk_bytes(&layout) > USUAL_CACHE_BYTES ? cut_down(layout, stored_share)
                                                           : layout.chunk;
}

bool layout_is_small(const struct layout *layout)
{
    return layout_bytes(layout) <= GOOD_CHUNK_BYTES;
}

bool dataset_may_drop_chunks(const struct dataset *dataset)
{
    return shape_equal(&dataset->max_shape, &dataset->layout.shape) &&
           !filters_find(&dataset->filters, FILTER_FLETCHER32) &&
           !framework_uses_pytables(dataset->framework);
}

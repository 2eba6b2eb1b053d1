#include "h5boost/preload/gather/internal.h"

#include "base/memory.h"
#include "h5boost/preload/process/process.h"

/* A buffer this large is likely to be new. */
#define LEAST_POPULATED_READ_BYTES (32 * MIB)

/* What a hole reads as depends on the fill value, the fill time and HDF5's version. So HDF5 is
 * asked to read one element of the first hole, and all the others get what that got. */

/* Into both halves of `values`. They differ beforehand in every bit. */
static int read_twice(const struct read *read, const struct box *part, uint8_t *values,
                      size_t element_bytes)
{
    struct box element = *part;
    for (unsigned i = 0; i < element.size.rank; i++)
        element.size.dim[i] = 1;

    memset(values, 0, element_bytes);
    memset(values + element_bytes, UINT8_MAX, element_bytes);
    if (read_box_by_hdf5(read, &element, &element.size, values))
        return -1;
    return read_box_by_hdf5(read, &element, &element.size, values + element_bytes);
}

/* HOLE_UNKNOWN if only some of the bytes were written. */
static enum hole_kind kind_of(const uint8_t *values, size_t element_bytes)
{
    if (memcmp(values, values + element_bytes, element_bytes) == 0)
        return HOLE_FILLED;

    for (size_t i = 0; i < element_bytes; i++)
        if (values[i] != 0 || values[element_bytes + i] != UINT8_MAX)
            return HOLE_UNKNOWN;
    return HOLE_UNTOUCHED;
}

static void learn_kind(const struct gathering *gathering, const struct box *part)
{
    struct served_dataset *dataset = gathering->dataset;
    size_t element_bytes = dataset->grid.layout.element_bytes;

    lock_release();
    uint8_t *values = memory_new(2, element_bytes);
    enum hole_kind kind = HOLE_UNKNOWN;
    if (values && read_twice(gathering->read, part, values, element_bytes) == 0)
        kind = kind_of(values, element_bytes);
    lock_take();

    /* Another thread may have been first. */
    if (kind == HOLE_UNKNOWN || dataset->hole_kind != HOLE_UNKNOWN) {
        free(values);
        return;
    }
    dataset->hole_kind = kind;
    dataset->fill_value = values;
}

/* Does to that chunk's piece what HDF5 would. It needs the lock, and gives it up meanwhile. */
static int hole_fill(const struct gathering *gathering, const struct overlap *overlap)
{
    const struct served_dataset *dataset = gathering->dataset;

    if (dataset->hole_kind == HOLE_UNKNOWN) {
        struct box part;
        overlap_part(overlap, &dataset->grid, &gathering->placement->box, &part);
        learn_kind(gathering, &part);
    }
    if (dataset->hole_kind != HOLE_FILLED)
        return dataset->hole_kind == HOLE_UNTOUCHED ? 0 : -1;

    lock_release();
    piece_fill(gathering->pieces, overlap->at, dataset->fill_value);
    lock_take();
    return 0;
}

static void take_piece(const struct recipient *recipient, uint64_t number, const uint8_t *plain)
{
    const struct gathering *gathering = (const struct gathering *)recipient;
    uint64_t at[MAX_RANK];

    grid_place(&gathering->dataset->grid.counts, number, at);
    (void)piece_scatter(gathering->pieces, at, plain);
}

/* Needs the lock, and gives it up while it copies. False if the chunk's memory had been taken. */
static bool copy_from_decoded(const struct gathering *gathering, const uint64_t *at,
                              struct cached_chunk *chunk)
{
    chunk->pins++;
    lock_release();
    struct span source = piece_scatter(gathering->pieces, at, chunk->plain);
    lock_take();
    return cache_unpin(chunk, source);
}

/* Needs the lock. The part is in place once the gathering has no more claims waiting. */
static int take_part(struct gathering *gathering, const struct overlap *overlap)
{
    const struct grid *grid = &gathering->dataset->grid;
    uint64_t number = grid_number(&grid->counts, overlap->at);

    struct held_chunks *held = &gathering->dataset->held;
    uint64_t bytes = piece_elements(gathering->pieces, overlap->at) * grid->layout.element_bytes;
    uint64_t held_serial = held_visit(held, grid, overlap->at, bytes);

    struct fetched fetched;
    do {
        fetched = (struct fetched){.chunk = cache_find_serial(held_serial)};
        if (!fetched.chunk && fetch_chunk(gathering, number, false, &fetched))
            return -1;
        read_ahead_note_wanted(gathering->dataset->history, number, &fetched);
        if (!fetched.chunk) {
            held_lose_track(held);
            return hole_fill(gathering, overlap);
        }

        if (fetched.chunk->serial != held_serial)
            held_note_serial(held, grid, overlap->at, fetched.chunk->serial);
        count(COUNT_CACHED, !fetched.is_new);
        count(COUNT_RECHECKED, !fetched.is_new && fetched.was_read);
        cache_note_use(fetched.chunk, bytes);
        if (!chunk_is_decoded(fetched.chunk))
            return decoders_want(fetched.chunk, &gathering->recipient, number);
    } while (!copy_from_decoded(gathering, overlap->at, fetched.chunk));
    return 0;
}

int gather(struct gathering *gathering)
{
    struct recipient *recipient = &gathering->recipient;
    recipient->take = take_piece;

    const struct placement *placement = gathering->placement;
    struct pieces pieces;
    if (pieces_make(&pieces, &gathering->dataset->grid, &placement->selection, placement->first,
                    &placement->strides))
        return -1;
    pieces.buffer_is_new = placement->bytes >= LEAST_POPULATED_READ_BYTES;
    gathering->pieces = &pieces;

    struct overlap overlap;
    overlap_start(&overlap, &gathering->dataset->grid, &gathering->placement->box);

    lock_take();
    gathering->era = history_begin_serving(gathering->read, gathering->dataset, gathering->stamp,
                                           &gathering->placement->box, &overlap);
    do {
        if (take_part(gathering, &overlap))
            recipient->has_failed = true;
    } while (!recipient->has_failed && overlap_step(&overlap, overlap.rank));

    if (!recipient->has_failed)
        read_ahead(gathering, &overlap);
    decoders_finish(recipient);
    lock_release();

    gathering->pieces = NULL;
    pieces_free(&pieces);
    return recipient->has_failed ? -1 : 0;
}

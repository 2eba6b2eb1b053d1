#include "h5boost/preload/gather/internal.h"

#include "base/memory.h"
#include "h5boost/preload/process/process.h"

/* What a hole reads as depends on the fill value, the fill time and HDF5's version. So HDF5 is
 * asked to read one element of the first hole, and all the others get what that got. */

/* Into both halves of `values`. They differ beforehand in every bit. */
static int read_twice(const struct read *read, const struct grid *grid, uint64_t number,
                      uint8_t *values)
{
    size_t element_bytes = grid->layout.element_bytes;
    struct box element;
    grid_box(grid, number, &element);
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

static void learn_kind(const struct gathering *gathering, uint64_t number)
{
    struct served_dataset *dataset = gathering->dataset;
    size_t element_bytes = dataset->grid.layout.element_bytes;

    lock_release();
    uint8_t *values = memory_new(2, element_bytes);
    enum hole_kind kind = HOLE_UNKNOWN;
    if (values && read_twice(gathering->read, &dataset->grid, number, values) == 0)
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
static int hole_fill(struct gathering *gathering, uint64_t number, const uint64_t *at)
{
    const struct served_dataset *dataset = gathering->dataset;
    if (dataset->hole_kind == HOLE_UNKNOWN)
        learn_kind(gathering, number);
    if (dataset->hole_kind == HOLE_UNKNOWN)
        return -1;

    if (!destination_takes_holes(gathering->destination, dataset->hole_kind == HOLE_FILLED)) {
        gathering->has_doubtful_holes = true;
        return -1;
    }
    if (dataset->hole_kind == HOLE_UNTOUCHED)
        return 0;

    lock_release();
    piece_fill(&gathering->placement->pieces, at, dataset->fill_value);
    lock_take();
    return 0;
}

static void take_piece(const struct recipient *recipient, uint64_t number, const uint8_t *plain)
{
    const struct gathering *gathering = (const struct gathering *)recipient;
    uint64_t at[MAX_RANK];

    grid_place(&gathering->dataset->grid.counts, number, at);
    (void)piece_scatter(&gathering->placement->pieces, at, plain);
}

/* Needs the lock, and gives it up while it copies. False if the chunk's memory had been taken. */
static bool copy_from_decoded(const struct gathering *gathering, const uint64_t *at,
                              struct cached_chunk *chunk)
{
    chunk->pins++;
    lock_release();
    struct span source = piece_scatter(&gathering->placement->pieces, at, chunk->plain);
    lock_take();
    return cache_unpin(chunk, source);
}

/* Needs the lock. The piece is in place once the gathering has no more claims waiting. */
static int take_planned(struct gathering *gathering, struct planned_chunk *planned)
{
    const struct grid *grid = &gathering->dataset->grid;
    struct held_chunks *held = &gathering->dataset->held;
    uint64_t at[MAX_RANK];
    grid_place(&grid->counts, planned->number, at);

    struct fetched fetched;
    do {
        fetched = (struct fetched){.chunk = cache_find_serial(planned->held_serial)};
        if (!fetched.chunk && fetch_planned(gathering, planned, &fetched))
            return -1;
        read_ahead_note_wanted(gathering->dataset->history, planned->number, &fetched);
        if (!fetched.chunk) {
            held_lose_track(held);
            return hole_fill(gathering, planned->number, at);
        }

        if (fetched.chunk->serial != planned->held_serial)
            held_note_serial(held, grid, at, fetched.chunk->serial);
        count(COUNT_CACHED, !fetched.is_new);
        count(COUNT_RECHECKED, !fetched.is_new && fetched.was_read);
        cache_note_use(fetched.chunk, planned->bytes);
        if (!chunk_is_decoded(fetched.chunk))
            return decoders_want(fetched.chunk, &gathering->recipient, planned->number);
    } while (!copy_from_decoded(gathering, at, fetched.chunk));
    return 0;
}

static void take_all(struct gathering *gathering)
{
    struct recipient *recipient = &gathering->recipient;
    struct planned_chunk *planned;
    struct plan plan;

    plan_start(&plan, gathering);
    while (!recipient->has_failed && (planned = plan_next(&plan)))
        if (take_planned(gathering, planned))
            recipient->has_failed = true;
    plan_end(&plan);
}

enum reason gather(struct gathering *gathering)
{
    struct recipient *recipient = &gathering->recipient;
    struct served_dataset *dataset = gathering->dataset;
    recipient->take = take_piece;

    /* A dataset that has had a hole is likely to have more. */
    lock_take();
    if (dataset->hole_kind != HOLE_UNKNOWN &&
        !destination_takes_holes(gathering->destination, dataset->hole_kind == HOLE_FILLED)) {
        lock_release();
        return REASON_HOLES;
    }

    gathering->era =
        history_begin_serving(gathering->read, dataset, gathering->stamp, gathering->placement);
    take_all(gathering);
    if (!recipient->has_failed)
        read_ahead(gathering);
    decoders_finish(recipient);
    lock_release();

    if (recipient->has_failed)
        return gathering->has_doubtful_holes ? REASON_HOLES : REASON_ERROR;
    return destination_deliver(gathering->read, gathering->placement, gathering->destination)
               ? REASON_ERROR
               : REASON_NONE;
}

#include "gather.h"

#include "base/memory.h"
#include "counting.h"
#include "decoders.h"
#include "fetch.h"
#include "history.h"
#include "holes.h"
#include "lock.h"
#include "read_ahead.h"

/* A buffer this large is likely to be new, and its pages come quicker in one go than by faults. */
#define LEAST_POPULATED_READ_BYTES (32 * MIB)
#define LEAST_POPULATED_BYTES (64 * KIB)

static void populate_part(const struct gathering *gathering, const struct box *part, uint8_t *place)
{
    const struct placement *placement = gathering->placement;
    if (placement->bytes < LEAST_POPULATED_READ_BYTES)
        return;

    size_t element_bytes = gathering->dataset->grid.layout.element_bytes;
    struct strides dense = strides_of(&part->size, element_bytes);
    size_t bytes = shape_elements(&part->size) * element_bytes;
    if (bytes >= LEAST_POPULATED_BYTES &&
        box_run_bytes(&placement->strides, &dense, &part->size) == bytes)
        memory_populate(place, bytes);
}

/* Gives the bytes of the chunk from the part's first to its last. */
static struct span copy_part(const struct gathering *gathering, const uint64_t *at,
                             const struct box *part, const uint8_t *plain)
{
    const struct grid *grid = &gathering->dataset->grid;
    const struct placement *placement = gathering->placement;

    struct span source = {plain, grid->layout.element_bytes};
    for (unsigned i = 0; i < part->size.rank; i++) {
        size_t stride = grid->strides.bytes[i];
        source.bytes += (part->start[i] - at[i] * grid->layout.chunk.dim[i]) * stride;
        source.size += (part->size.dim[i] - 1) * stride;
    }

    uint8_t *place = placement_of(placement, part);
    populate_part(gathering, part, place);
    box_copy(place, &placement->strides, source.bytes, &grid->strides, &part->size);
    return source;
}

void gather_piece(const struct gathering *gathering, uint64_t number, const uint8_t *plain)
{
    const struct grid *grid = &gathering->dataset->grid;
    struct overlap overlap = {.rank = grid_rank(grid)};
    grid_place(&grid->counts, number, overlap.at);

    struct box part;
    overlap_part(&overlap, grid, &gathering->placement->box, &part);
    (void)copy_part(gathering, overlap.at, &part, plain);
}

/* Needs the lock, and gives it up while it copies. False if the chunk's memory had been taken. */
static bool copy_from_decoded(const struct gathering *gathering, const uint64_t *at,
                              const struct box *part, struct cached_chunk *chunk)
{
    chunk->pins++;
    lock_release();
    struct span source = copy_part(gathering, at, part, chunk->plain);
    lock_take();
    return cache_unpin(chunk, source);
}

/* Needs the lock. The part is in place once the gathering has no more pieces waiting. */
static int take_part(struct gathering *gathering, const struct overlap *overlap)
{
    const struct grid *grid = &gathering->dataset->grid;
    uint64_t number = grid_number(&grid->counts, overlap->at);
    struct box part;
    overlap_part(overlap, grid, &gathering->placement->box, &part);

    struct held_chunks *held = &gathering->dataset->held;
    uint64_t bytes = shape_elements(&part.size) * grid->layout.element_bytes;
    uint64_t held_serial = held_visit(held, grid, overlap->at, bytes);

    struct fetched fetched;
    do {
        fetched = (struct fetched){.chunk = cache_find_serial(held_serial)};
        if (!fetched.chunk && fetch_chunk(gathering, number, false, &fetched))
            return -1;
        read_ahead_note_wanted(gathering->dataset->history, number, &fetched);
        if (!fetched.chunk) {
            held_lose_track(held);
            return hole_fill(gathering, &part);
        }

        if (fetched.chunk->serial != held_serial)
            held_note_serial(held, grid, overlap->at, fetched.chunk->serial);
        count(COUNT_CACHED, !fetched.is_new);
        count(COUNT_RECHECKED, !fetched.is_new && fetched.was_read);
        cache_note_use(fetched.chunk, bytes);
        if (!chunk_is_decoded(fetched.chunk))
            return decoders_want(fetched.chunk, gathering, number);
    } while (!copy_from_decoded(gathering, overlap->at, &part, fetched.chunk));
    return 0;
}

int gather(struct gathering *gathering)
{
    struct overlap overlap;
    overlap_start(&overlap, &gathering->dataset->grid, &gathering->placement->box);

    lock_take();
    gathering->era = history_begin_serving(gathering, &overlap);
    do {
        if (take_part(gathering, &overlap))
            gathering->has_failed = true;
    } while (!gathering->has_failed && overlap_step(&overlap, overlap.rank));

    if (!gathering->has_failed)
        read_ahead(gathering, &overlap);
    decoders_finish(gathering);
    lock_release();

    return gathering->has_failed ? -1 : 0;
}

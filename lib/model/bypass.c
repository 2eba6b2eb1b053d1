#include "model/bypass.h"

#define NO_REACH_BYTES 16 /* pieces this close together have a reach of 0 */

/* Whether what a visit selects along an axis has no gap after it in memory. A converted type goes
 * through a buffer of HDF5's own, so then only the file's contiguity counts. */
static bool spans_memory(const struct access *access, const struct visit *visit, unsigned i)
{
    const struct axis *axis = &access->selection.axis[i];

    if (access->memory_element_bytes)
        return true;
    return !access->scattered && visit->inside[i] == axis_length(axis);
}

/* A piece is one block of this axis, and all of the axes after it. */
static unsigned piece_axis(const struct access *access, const struct layout *layout,
                           const struct visit *visit)
{
    unsigned i = layout->chunk.rank - 1;

    while (i > 0 && visit->inside[i] == layout->chunk.dim[i] && spans_memory(access, visit, i))
        i--;
    return i;
}

static uint64_t regular_pieces(const struct access *access, const struct layout *layout,
                               const struct visit *visit)
{
    unsigned along = piece_axis(access, layout, visit);
    const struct axis *axis = &access->selection.axis[along];

    uint64_t pieces = 1;
    if (axis->count > 1) {
        uint64_t before = axis_below(axis, visit->at[along] * layout->chunk.dim[along]);
        uint64_t first_block = before / axis->block;
        uint64_t last_block = (before + visit->inside[along] - 1) / axis->block;

        pieces = last_block - first_block + 1;
    }

    for (unsigned i = 0; i < along; i++)
        pieces *= visit->inside[i];
    return pieces;
}

/* An estimate: no points adjoin, and every block is as wide as the first. */
static uint64_t listed_pieces(const struct selection *selection, const struct layout *layout,
                              const struct visit *visit)
{
    if (selection->kind == SELECT_POINTS)
        return visit->elements;

    unsigned last_axis = selection->rank - 1;
    const uint64_t *first_corner = selection->list;
    const uint64_t *last_corner = selection->list + selection->rank;
    uint64_t width = last_corner[last_axis] - first_corner[last_axis] + 1;

    return ceil_div(visit->elements, min_u64(layout->chunk.dim[last_axis], width));
}

uint64_t bypass_pieces(const struct access *access, const struct layout *layout,
                       const struct visit *visit)
{
    if (access->selection.kind != SELECT_REGULAR)
        return listed_pieces(&access->selection, layout, visit);
    return regular_pieces(access, layout, visit);
}

uint64_t piece_reach(const struct layout *layout, const uint64_t *inside)
{
    /* Pieces follow one another along the fastest axis, bar the last, that has several selected. */
    unsigned i = layout->chunk.rank;
    uint64_t stride_bytes = layout->element_bytes;
    do {
        i--;
        stride_bytes *= layout->chunk.dim[i];
    } while (i > 0 && inside[i - 1] == 1);

    if (i == 0)
        return 0; /* there is only one piece */

    uint64_t reach = 0;
    while (reach < MAX_REACH && (stride_bytes >> reach) > NO_REACH_BYTES)
        reach++;
    return reach;
}

static void zero_after(uint64_t *at, unsigned axis, unsigned rank)
{
    for (unsigned i = axis + 1; i < rank; i++)
        at[i] = 0;
}

/* Moves `at`, a place in the chunk that starts at `origin`, to the first selected element at or
 * after it; false if there is none. */
static bool seek_selected(const struct selection *selection, const struct shape *chunk,
                          const uint64_t *origin, uint64_t *at)
{
    unsigned i = 0;

    while (i < chunk->rank) {
        uint64_t found = axis_from(&selection->axis[i], origin[i] + at[i]) - origin[i];

        if (found < chunk->dim[i]) {
            if (found != at[i])
                zero_after(at, i, chunk->rank);
            at[i] = found;
            i++;
            continue;
        }

        /* This axis has run out, so the one before it moves on. */
        if (i == 0)
            return false;
        i--;
        at[i]++;
        zero_after(at, i, chunk->rank);
    }
    return true;
}

/* The first index of the block that holds `index`, which is selected. */
static uint64_t block_start(const struct axis *axis, uint64_t index)
{
    return axis->count > 1 ? index - (index - axis->start) % axis->stride : axis->start;
}

/* Counts the calls for a piece that is not in the sieve buffer, and returns the bytes that each
 * moves: the piece alone if it is too long for the buffer, or else a buffer's worth. */
static uint64_t count_sieved_piece(enum operation operation, uint64_t piece_bytes,
                                   uint64_t sieve_bytes, uint64_t rest_of_chunk_bytes,
                                   struct traffic *traffic)
{
    uint64_t moved =
        piece_bytes > sieve_bytes ? piece_bytes : min_u64(sieve_bytes, rest_of_chunk_bytes);

    /* A write first reads what it does not cover. */
    if (operation == OP_READ || moved > piece_bytes) {
        traffic->read_calls++;
        traffic->read_bytes += moved;
    }
    if (operation == OP_WRITE) {
        traffic->write_calls++;
        traffic->written_bytes += moved;
    }
    return moved;
}

/* For a regular selection. Each step handles the first piece that is not wholly in the buffer, so
 * the time follows the calls and not the pieces. */
static void count_sieved(const struct access *access, const struct layout *layout,
                         const struct visit *visit, uint64_t sieve_bytes, struct traffic *traffic)
{
    const struct shape *chunk = &layout->chunk;
    uint64_t element_bytes = layout->element_bytes;
    uint64_t chunk_elements = shape_elements(chunk);
    unsigned along = piece_axis(access, layout, visit);
    const struct axis *axis = &access->selection.axis[along];

    uint64_t origin[MAX_RANK] = {0};
    for (unsigned i = 0; i < chunk->rank; i++)
        origin[i] = visit->at[i] * chunk->dim[i];

    uint64_t slab_bytes = element_bytes; /* of one index along the pieces' axis */
    for (unsigned i = along + 1; i < chunk->rank; i++)
        slab_bytes *= chunk->dim[i];

    uint64_t at[MAX_RANK] = {0};
    while (seek_selected(&access->selection, chunk, origin, at)) {
        /* Go back to the start of the piece, which is its block clipped to the chunk. */
        uint64_t block = block_start(axis, origin[along] + at[along]);
        uint64_t end = min_u64(block + axis->block - origin[along], chunk->dim[along]);
        at[along] = max_u64(block, origin[along]) - origin[along];
        zero_after(at, along, chunk->rank);

        uint64_t offset = grid_number(chunk, at) * element_bytes;
        uint64_t moved =
            count_sieved_piece(access->operation, (end - at[along]) * slab_bytes, sieve_bytes,
                               chunk_elements * element_bytes - offset, traffic);

        uint64_t next_element = (offset + moved) / element_bytes;
        if (next_element >= chunk_elements)
            return;
        grid_place(chunk, next_element, at);
    }
}

/* A call for each piece. With a sieve buffer that is an estimate: pieces are taken to lie all over
 * the chunk, so that each loads a buffer until the whole chunk has been loaded. */
static void count_by_pieces(const struct access *access, const struct layout *layout,
                            const struct visit *visit, uint64_t sieve_bytes,
                            struct traffic *traffic)
{
    uint64_t calls = bypass_pieces(access, layout, visit);
    uint64_t bytes = visit->elements * layout->element_bytes;

    if (sieve_bytes) {
        uint64_t chunk_bytes = layout_chunk_bytes(layout);

        calls = min_u64(calls, ceil_div(chunk_bytes, sieve_bytes));
        bytes = max_u64(bytes, min_u64(calls * sieve_bytes, chunk_bytes));
    }

    if (access->operation == OP_WRITE) {
        traffic->write_calls += calls;
        traffic->written_bytes += bytes;
    } else {
        traffic->read_calls += calls;
        traffic->read_bytes += bytes;
    }
}

/* Whether it moves one box, to or from a packed buffer of the file's own type. */
static bool is_plain_box(const struct access *access)
{
    const struct selection *selection = &access->selection;
    if (selection->kind != SELECT_REGULAR || access->memory_element_bytes || access->scattered)
        return false;

    for (unsigned i = 0; i < selection->rank; i++)
        if (selection->axis[i].count != 1)
            return false;
    return true;
}

/* The ESTIMATED_ bits of the figures that a bypass leaves inexact. */
static unsigned estimated_figures(const struct access *access, uint64_t sieve_bytes)
{
    /* Sieved writes merge across chunks that happen to adjoin in the file. */
    if (sieve_bytes && access->operation == OP_WRITE)
        return ESTIMATED_ALL;
    if (is_plain_box(access))
        return 0;
    return sieve_bytes ? ESTIMATED_ALL : ESTIMATED_CALLS;
}

void bypass_count(const struct access *access, const struct layout *layout,
                  const struct visit *visit, uint64_t sieve_bytes, struct traffic *traffic)
{
    uint64_t earlier_bytes = traffic->read_bytes + traffic->written_bytes;

    traffic->estimated |= estimated_figures(access, sieve_bytes);
    if (sieve_bytes && access->selection.kind == SELECT_REGULAR)
        count_sieved(access, layout, visit, sieve_bytes, traffic);
    else
        count_by_pieces(access, layout, visit, sieve_bytes, traffic);

    traffic->moved_bytes += traffic->read_bytes + traffic->written_bytes - earlier_bytes;
    traffic->bypasses++;
}

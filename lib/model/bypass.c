#include "model/bypass.h"

/* A piece is one block of this axis, and all of the axes after it. A converted type goes through a
 * buffer of HDF5's own, so then only the file's contiguity counts. */
static unsigned piece_axis(const struct access *access, const struct layout *layout,
                           const struct visit *visit)
{
    unsigned i = layout->chunk.rank - 1;
    for (; i > 0 && visit->inside[i] == layout->chunk.dim[i]; i--) {
        const struct axis *axis = &access->selection.axis[i];
        if (!access->memory_element_bytes &&
            (access->scattered || visit->inside[i] != axis->count * axis->block))
            break;
    }
    return i;
}

uint64_t bypass_pieces(const struct access *access, const struct layout *layout,
                       const struct visit *visit)
{
    const struct selection *selection = &access->selection;
    if (selection->kind != SELECT_REGULAR) {
        uint64_t last = selection->rank - 1;
        return selection->kind == SELECT_POINTS
                   ? visit->elements
                   : ceil_div(visit->elements, min_u64(layout->chunk.dim[last],
                                                       selection->list[selection->rank + last] -
                                                           selection->list[last] + 1));
    }
    unsigned k = piece_axis(access, layout, visit);
    const struct axis *axis = &selection->axis[k];
    uint64_t pieces = 1;
    if (axis->count > 1) {
        uint64_t before = axis_below(axis, visit->at[k] * layout->chunk.dim[k]);
        pieces = (before + visit->inside[k] - 1) / axis->block - before / axis->block + 1;
    }
    for (unsigned i = 0; i < k; i++)
        pieces *= visit->inside[i];
    return pieces;
}

uint64_t piece_reach(const struct layout *layout, const uint64_t *inside)
{
    unsigned i = layout->chunk.rank;
    uint64_t stride = layout->element_bytes, reach = 0;
    do {
        stride *= layout->chunk.dim[--i];
    } while (i > 0 && inside[i - 1] == 1);
    while (i > 0 && reach < MAX_REACH && stride >> reach > 16)
        reach++;
    return reach;
}

/* Moves `at`, a place in the chunk, to the first selected element at or after it; false if there is
 * none. */
static bool seek(const struct selection *selection, const struct shape *chunk,
                 const uint64_t *origin, uint64_t *at)
{
    for (unsigned i = 0; i < chunk->rank;) {
        uint64_t found = axis_from(&selection->axis[i], origin[i] + at[i]) - origin[i];
        for (unsigned j = i + 1; found != at[i] && j < chunk->rank; j++)
            at[j] = 0;
        if (found < chunk->dim[i]) {
            at[i++] = found;
            continue;
        }
        if (i == 0)
            return false;
        at[i] = 0;
        at[--i]++;
        for (unsigned j = i + 1; j < chunk->rank; j++)
            at[j] = 0;
    }
    return true;
}

/* Each step handles the first piece that is not wholly in the buffer, so the time follows the
 * calls. */
static void count_sieved(const struct access *access, const struct layout *layout,
                         const struct visit *visit, uint64_t sieve_bytes, struct traffic *traffic)
{
    const struct shape *chunk = &layout->chunk;
    unsigned k = piece_axis(access, layout, visit);
    const struct axis *axis = &access->selection.axis[k];
    uint64_t origin[MAX_RANK] = {0}, at[MAX_RANK] = {0}, size = layout->element_bytes, slab = size,
             elements = shape_elements(chunk);
    for (unsigned i = 0; i < chunk->rank; i++) {
        origin[i] = visit->at[i] * chunk->dim[i];
        slab *= i > k ? chunk->dim[i] : 1;
    }
    while (seek(&access->selection, chunk, origin, at)) {
        uint64_t index = origin[k] + at[k],
                 block = index - (axis->count > 1 ? (index - axis->start) % axis->stride
                                                  : index - axis->start);
        at[k] = max_u64(block, origin[k]) - origin[k];
        for (unsigned i = k + 1; i < chunk->rank; i++)
            at[i] = 0;
        uint64_t start = grid_number(chunk, at) * size,
                 piece = (min_u64(block + axis->block - origin[k], chunk->dim[k]) - at[k]) * slab;
        uint64_t moved =
            piece > sieve_bytes ? piece : min_u64(sieve_bytes, elements * size - start);
        if (access->operation == OP_READ || moved > piece) {
            traffic->read_calls++;
            traffic->read_bytes += moved;
        }
        if (access->operation == OP_WRITE) {
            traffic->write_calls++;
            traffic->written_bytes += moved;
        }
        if ((start + moved) / size >= elements)
            return;
        grid_place(chunk, (start + moved) / size, at);
    }
}

void bypass_count(const struct access *access, const struct layout *layout,
                  const struct visit *visit, uint64_t sieve_bytes, struct traffic *traffic)
{
    const struct selection *selection = &access->selection;
    bool writing = access->operation == OP_WRITE, plain = selection->kind == SELECT_REGULAR &&
                                                          !access->memory_element_bytes &&
                                                          !access->scattered;
    uint64_t before = traffic->read_bytes + traffic->written_bytes;
    for (unsigned i = 0; plain && i < selection->rank; i++)
        plain = selection->axis[i].count == 1;
    /* Sieved writes merge across chunks that happen to adjoin in the file. */
    traffic->estimated |= sieve_bytes && (writing || !plain) ? ESTIMATED_ALL
                          : plain                            ? 0
                                                             : ESTIMATED_CALLS;
    if (sieve_bytes && selection->kind == SELECT_REGULAR) {
        count_sieved(access, layout, visit, sieve_bytes, traffic);
    } else {
        uint64_t pieces = bypass_pieces(access, layout, visit),
                 bytes = visit->elements * layout->element_bytes;
        if (sieve_bytes) {
            pieces = min_u64(pieces, ceil_div(layout_chunk_bytes(layout), sieve_bytes));
            bytes = max_u64(bytes, min_u64(pieces * sieve_bytes, layout_chunk_bytes(layout)));
        }
        *(writing ? &traffic->write_calls : &traffic->read_calls) += pieces;
        *(writing ? &traffic->written_bytes : &traffic->read_bytes) += bytes;
    }
    traffic->moved_bytes += traffic->read_bytes + traffic->written_bytes - before;
    traffic->bypasses++;
}

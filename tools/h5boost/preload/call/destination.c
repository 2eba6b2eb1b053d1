#include "h5boost/preload/call/call.h"

#include "base/map.h"
#include "base/memory.h"
#include "h5boost/preload/process/process.h"

/* A buffer this large is likely to be new. */
#define LEAST_POPULATED_BYTES (32 * MIB)

/* Two regular selections of as many elements match if they have the same shape but for axes of
 * length 1, and that in memory is evenly spaced. */
static bool match_axes(const struct selection *file, const struct selection *memory,
                       const struct strides *array, struct strides *strides)
{
    unsigned own = 0;

    for (unsigned i = 0; i < file->rank; i++) {
        strides->bytes[i] = 0;
        if (axis_length(&file->axis[i]) == 1)
            continue;

        while (own < memory->rank && axis_length(&memory->axis[own]) == 1)
            own++;
        if (own == memory->rank)
            return false;

        const struct axis *axis = &memory->axis[own];
        if (axis_length(axis) != axis_length(&file->axis[i]) ||
            (axis->count > 1 && axis->block > 1))
            return false;
        strides->bytes[i] = array->bytes[own++] * axis->stride;
    }
    return true;
}

/* False if the elements have to be staged. */
static bool aim_at_buffer(const struct read *read, const struct selected *memory, size_t bytes,
                          struct placement *placement)
{
    const struct selection *file = &placement->file.selection;
    if (memory->selection.kind != SELECT_REGULAR)
        return false;

    struct strides array = strides_of(&memory->extent, bytes), strides;
    uint8_t *first = read->buffer;
    for (unsigned i = 0; i < memory->extent.rank; i++)
        first += memory->selection.axis[i].start * array.bytes[i];

    if (selected_is_one_run(memory))
        pieces_aim(&placement->pieces, first, bytes, NULL);
    else if (file->kind == SELECT_REGULAR && match_axes(file, &memory->selection, &array, &strides))
        pieces_aim(&placement->pieces, first, bytes, &strides);
    else
        return false;
    return true;
}

/* Of two elements for one place, HDF5 leaves the one from the later chunk. */
static bool repeats_a_point(const struct selected *memory)
{
    const struct selection *selection = &memory->selection;
    struct map seen = {0};
    bool repeats = false;

    for (size_t i = 0; selection->kind == SELECT_POINTS && i < selection->items && !repeats; i++) {
        const uint64_t *point = selection->list + i * selection->rank;
        repeats = set_add(&seen, grid_number(&memory->extent, point)) != 1;
    }
    map_free(&seen);
    return repeats;
}

static enum reason aim_at_stage(const struct read *read, struct placement *placement,
                                struct destination *destination)
{
    const struct type_change *change = &destination->change;
    uint64_t bytes = capped_product(placement->file.selection.elements, change->bytes);
    uint64_t room = max_u64(bytes, change->converter == CONVERTED_BY_HDF5 ? placement->bytes : 0);
    if (room > settings_memory_bytes())
        return REASON_NO_ROOM;

    destination->staged = memory_untouched(room);
    destination->memory_space = read_memory_space(read);
    if (!destination->staged || destination->memory_space < 0)
        return REASON_ERROR;
    if (change->has_gaps && read_pack(read, destination->memory_space, destination->staged, bytes))
        return REASON_ERROR;

    size_t staged_bytes = change->converter == CONVERTED_BY_HDF5
                              ? placement->pieces.grid->layout.element_bytes
                              : change->bytes;
    pieces_aim(&placement->pieces, destination->staged, staged_bytes, NULL);
    return REASON_NONE;
}

static enum reason aim(const struct read *read, const struct selected *memory,
                       struct placement *placement, struct destination *destination)
{
    const struct type_change *change = &destination->change;
    if (memory->selection.elements != placement->file.selection.elements ||
        capped_product(shape_elements(&memory->extent), change->bytes) > MAX_SIZE)
        return REASON_ERROR;

    placement->pieces.buffer_is_new =
        memory->selection.elements * change->bytes >= LEAST_POPULATED_BYTES;
    if (change->converter == CONVERTED_BY_US)
        pieces_convert(&placement->pieces, &change->conversion);

    if (change->converter != CONVERTED_BY_HDF5 &&
        aim_at_buffer(read, memory, change->bytes, placement))
        return REASON_NONE;
    return memory != &placement->file && repeats_a_point(memory)
               ? REASON_SELECTION
               : aim_at_stage(read, placement, destination);
}

enum reason destination_find(const struct read *read, struct placement *placement,
                             struct destination *destination)
{
    destination->staged = NULL;
    destination->memory_space = -1;

    enum reason reason = type_change_find(read, &destination->change);
    if (reason != REASON_NONE)
        return reason;
    if (read->memory_space == ABI_SPACE_ALL)
        return aim(read, &placement->file, placement, destination);

    struct selected memory;
    reason = selected_find_in_memory(read, placement->file.selection.elements, &memory);
    if (reason == REASON_NONE)
        reason = aim(read, &memory, placement, destination);
    free(memory.list);
    return reason;
}

int destination_deliver(const struct read *read, const struct placement *placement,
                        const struct destination *destination)
{
    const struct type_change *change = &destination->change;
    size_t elements = placement->file.selection.elements;
    if (!destination->staged)
        return 0;

    if (change->converter == CONVERTED_BY_HDF5 &&
        read->library->H5Tconvert(change->stored_type, read->memory_type, elements,
                                  destination->staged, NULL, ABI_DEFAULT_LIST) < 0)
        return -1;
    return read_unpack(read, destination->memory_space,
                       (struct span){destination->staged, elements * change->bytes});
}

void destination_free(const struct read *read, struct destination *destination)
{
    type_change_free(read, &destination->change);
    if (destination->memory_space >= 0)
        (void)read->library->calls.H5Sclose(destination->memory_space);
    free(destination->staged);
}

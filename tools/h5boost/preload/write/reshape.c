/* HDF5 maps a write to its chunks element by element unless both selections have the same shape,
 * steps and all. So values that are packed in memory are given the shape that they have in the
 * file. Where that has gaps, the write is made in parts: each a box, or else copied into an array
 * with the same gaps. The parts come in HDF5's own order. */
#include "h5boost/preload/write/internal.h"

#include "access/boost_rules.h"
#include "base/memory.h"
#include "h5boost/preload/process/process.h"

/* A call is worth so many elements, and a part is to have these. */
#define ELEMENTS_PER_CALL 256
#define PART_ELEMENTS 32768

/* An array with gaps costs more than it saves where an element has so many bytes to itself. */
#define MOST_BYTES_PER_ELEMENT 256

/* A write whose values are packed. */
struct packed {
    const struct read *write;
    const struct output *output;
    const struct selection *selection;
    const uint8_t *values;
    size_t element_bytes;
    struct buffer staged;
};

static hid_t new_space(const struct hdf5_library *library, const struct shape *extent,
                       const struct selection *selection)
{
    hsize_t start[MAX_RANK], stride[MAX_RANK], count[MAX_RANK], block[MAX_RANK];
    for (unsigned i = 0; i < extent->rank; i++) {
        const struct axis *axis = &selection->axis[i];
        start[i] = axis->start;
        stride[i] = axis->count > 1 ? axis->stride : 1;
        count[i] = axis->count;
        block[i] = axis->block;
    }

    hid_t space = library->H5Screate_simple((int)extent->rank, extent->dim, NULL);
    if (space < 0 ||
        library->H5Sselect_hyperslab(space, ABI_SELECT_SET, start, stride, count, block) >= 0)
        return space;

    quiet_keep_errors();
    (void)library->calls.H5Sclose(space);
    return -1;
}

/* Writes a regular part from what is selected of an array. Unless `packed_values` is NULL, it first
 * copies those there. */
static int write_part(const struct packed *packed, const struct selection *part,
                      const struct selected *array, const void *elements, const void *packed_values)
{
    const struct hdf5_library *library = packed->write->library;
    struct read write = *packed->write;
    struct span values = {packed_values, part->elements * packed->element_bytes};
    write.buffer = (void *)elements;
    write.memory_space = new_space(library, &array->extent, &array->selection);
    write.file_space =
        write.memory_space < 0 ? -1 : new_space(library, &packed->output->grid.layout.shape, part);

    bool has_failed = write.file_space < 0 ||
                      (packed_values && read_unpack(&write, write.memory_space, values)) ||
                      write_by_hdf5(&write) < 0;
    if (has_failed)
        quiet_keep_errors();

    if (write.memory_space >= 0)
        (void)library->calls.H5Sclose(write.memory_space);
    if (write.file_space >= 0)
        (void)library->calls.H5Sclose(write.file_space);
    return has_failed ? -1 : 0;
}

/* ---- A regular selection, in parts along its first axis that is longer than 1. */

static int write_regular_part(struct packed *packed, const struct selection *part,
                              const uint8_t *values)
{
    uint64_t start[MAX_RANK];
    struct selected array = {.selection = *part};
    selection_bounds(part, start, &array.extent);
    for (unsigned i = 0; i < part->rank; i++)
        array.selection.axis[i].start = 0;
    if (shape_elements(&array.extent) == part->elements)
        return write_part(packed, part, &array, values, NULL);

    uint64_t bytes = capped_product(shape_elements(&array.extent), packed->element_bytes);
    bool pays = bytes / part->elements <= MOST_BYTES_PER_ELEMENT ||
                part->axis[part->rank - 1].block * packed->element_bytes >= MOST_BYTES_PER_ELEMENT;
    if (pays && bytes <= boost_bytes_for_ahead(settings_memory_bytes()) &&
        buffer_renew(&packed->staged, bytes))
        return write_part(packed, part, &array, packed->staged.bytes, values);

    array.extent = selection_shape(part);
    selection_box(&array.selection, NULL, &array.extent);
    return write_part(packed, part, &array, values, NULL);
}

/* So many of an axis's blocks, from that one on. A single block counts as one for each index. */
static struct axis blocks_of(const struct axis *axis, uint64_t first, uint64_t count)
{
    if (axis->count == 1)
        return (struct axis){axis->start + first, 1, 1, count};
    return (struct axis){axis->start + first * axis->stride, count > 1 ? axis->stride : 1, count,
                         axis->block};
}

/* Whether the block before that one ends in the chunk where that one starts. */
static bool shares_chunk(const struct axis *axis, uint64_t block, uint64_t chunk_length)
{
    struct axis before = blocks_of(axis, block - 1, 1);

    return (before.start + before.block - 1) / chunk_length ==
           blocks_of(axis, block, 1).start / chunk_length;
}

static int write_regular(struct packed *packed)
{
    const struct selection *all = packed->selection;
    unsigned along = 0;
    while (axis_length(&all->axis[along]) == 1)
        along++;

    const struct axis *axis = &all->axis[along];
    uint64_t blocks = axis->count == 1 ? axis->block : axis->count;
    uint64_t block_elements = all->elements / blocks;
    uint64_t start[MAX_RANK], least = ceil_div(PART_ELEMENTS, block_elements);
    struct shape bounds;
    selection_bounds(all, start, &bounds);
    if (shape_elements(&bounds) == all->elements)
        least = blocks;

    for (uint64_t first = 0, end; first < blocks; first = end) {
        end = min_u64(first + least, blocks);
        while (end < blocks &&
               shares_chunk(axis, end, packed->output->grid.layout.chunk.dim[along]))
            end++;

        struct selection part = *all;
        part.axis[along] = blocks_of(axis, first, end - first);
        part.elements = (end - first) * block_elements;
        if (write_regular_part(packed, &part,
                               packed->values + first * block_elements * packed->element_bytes))
            return -1;
    }
    return 0;
}

/* ---- Boxes that are listed along one axis, one by one. */

/* They must be large, and in order. Those that share chunks need the cache to hold them. */
static bool are_worth_calls(const struct look *look)
{
    const struct selection *selection = &look->placement.file.selection;
    const struct runs_of_list *list = &look->placement.pieces.list;
    const struct output *output = look->output;
    if (list->first_axis != list->last_axis ||
        selection->elements / selection->items < ELEMENTS_PER_CALL)
        return false;

    uint64_t length = output->grid.layout.chunk.dim[list->first_axis];
    bool share = false;
    for (size_t i = 1; i < selection->items; i++) {
        const uint64_t *start = selection->list + 2 * i * selection->rank + list->first_axis;
        uint64_t latest = *(start - selection->rank);
        if (*start <= latest)
            return false;
        share |= *start / length == latest / length;
    }

    uint64_t at_once = look->placement.chunks / list->chunks;
    return !share || (at_once <= output->cache->most_bytes / output->grid.chunk_bytes &&
                      (at_once == 1 || at_once <= output->cache->slot_count / SLOTS_PER_CHUNK));
}

static int write_listed(const struct packed *packed, const struct runs_of_list *list)
{
    struct selected array = {.extent = list->bounds.size};
    struct axis *axis = &array.selection.axis[list->first_axis];
    array.extent.dim[list->first_axis] = list->length;
    selection_box(&array.selection, NULL, &array.extent);

    for (size_t i = 0; i < packed->selection->items; i++, axis->start += axis->block) {
        struct selection box;
        selection_item(packed->selection, i, &box);
        axis->block = box.axis[list->first_axis].block;
        if (write_part(packed, &box, &array, packed->values, NULL))
            return -1;
    }
    return 0;
}

/* ---- Which writes. */

static bool is_mapped_by_element(const struct selected *file, const struct selected *memory)
{
    const struct selection *selection = &file->selection;
    if (selection->rank == 1 && memory->extent.rank == 1)
        return false;
    if (selection->kind != SELECT_REGULAR)
        return selection->kind == SELECT_BLOCKS;

    for (unsigned i = selection->rank, own = memory->extent.rank; i-- > 0;) {
        uint64_t length = own > 0 ? memory->selection.axis[--own].block : 1;
        if (selection->axis[i].count > 1 || selection->axis[i].block != length)
            return true;
    }
    return false;
}

static bool find_packed(const struct look *look, struct packed *packed)
{
    const struct read *write = look->write;
    const struct selected *file = &look->placement.file;
    if (file->selection.elements < LEAST_RESHAPED_ELEMENTS || write->memory_space == ABI_SPACE_ALL)
        return false;

    struct selected memory;
    bool is_found =
        selected_find_in_memory(write, file->selection.elements, &memory) == REASON_NONE &&
        memory.selection.elements == file->selection.elements && selected_is_one_run(&memory) &&
        is_mapped_by_element(file, &memory);
    free(memory.list);
    packed->element_bytes = is_found ? write->library->calls.H5Tget_size(write->memory_type) : 0;
    if (packed->element_bytes == 0)
        return false;

    struct strides strides = strides_of(&memory.extent, packed->element_bytes);
    for (unsigned i = 0; i < memory.extent.rank; i++)
        packed->values += memory.selection.axis[i].start * strides.bytes[i];
    return true;
}

herr_t reshape_and_write(struct look *look)
{
    const struct selection *selection = &look->placement.file.selection;
    struct packed packed = {look->write, look->output, selection, .values = look->write->buffer};

    look->was_reshaped = look->output->may_change && packed.values && find_packed(look, &packed) &&
                         (selection->kind == SELECT_REGULAR || are_worth_calls(look));
    if (!look->was_reshaped)
        return 0;

    int result = selection->kind == SELECT_REGULAR
                     ? write_regular(&packed)
                     : write_listed(&packed, &look->placement.pieces.list);
    buffer_free(&packed.staged);
    count(COUNT_RESHAPED, 1);
    return result;
}

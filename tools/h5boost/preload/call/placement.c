#include "h5boost/preload/call/call.h"

#include "chunkio/selection_read.h"
#include "h5boost/preload/process/process.h"

#include <stdlib.h>

/* A list's coordinates and its runs take about this much for each coordinate. */
#define BYTES_PER_LISTED_NUMBER 24

static uint64_t *read_list(const struct hdf5_library *library, hid_t space, int type,
                           struct selection *selection, bool *is_offset)
{
    int64_t elements = library->H5Sget_select_npoints(space);
    if (elements <= 0)
        return NULL;

    return selection_read_list(
        &library->calls, space, type == ABI_SELECTION_POINTS ? SELECT_POINTS : SELECT_BLOCKS,
        (uint64_t)elements, settings_memory_bytes() / BYTES_PER_LISTED_NUMBER, selection,
        is_offset);
}

/* HDF5 itself drops H5Soffset_simple's offset on some paths, so a selection that has one is left to
 * it. */
static enum reason read_part(const struct hdf5_library *library, hid_t space, int type,
                             struct selected *selected)
{
    const struct shape *extent = &selected->extent;
    struct selection *selection = &selected->selection;
    if (extent->rank == 0 ||
        !selection_read_bounds(&library->calls, space, extent->rank, selection))
        return REASON_SELECTION;

    for (unsigned i = 0; i < extent->rank; i++) {
        const struct axis *bounds = &selection->axis[i];
        if (bounds->block == 0 || bounds->start >= extent->dim[i] ||
            bounds->block > extent->dim[i] - bounds->start)
            return REASON_ERROR;
    }

    uint64_t bounded_elements = selection->elements;
    bool is_offset;
    if (type == ABI_SELECTION_POINTS ||
        !selection_read_regular(&library->calls, space, selection, &is_offset)) {
        selected->list = read_list(library, space, type, selection, &is_offset);
        if (!selected->list)
            return REASON_NO_ROOM;
    }

    /* HDF5 1.10 takes some unions for regular ones that they are not. */
    if (selection->elements != bounded_elements &&
        library->H5Sget_select_npoints(space) != (int64_t)selection->elements)
        return REASON_ERROR;
    return is_offset ? REASON_SELECTION : REASON_NONE;
}

enum reason selected_find(const struct hdf5_library *library, hid_t space,
                          struct selected *selected)
{
    selected->list = NULL;
    int type = library->calls.H5Sget_select_type(space);
    int rank = library->calls.H5Sget_simple_extent_dims(space, selected->extent.dim, NULL);
    if (type < 0 || rank < 0)
        return REASON_ERROR;

    selected->extent.rank = (unsigned)rank;
    if (type == ABI_SELECTION_HYPERSLAB || type == ABI_SELECTION_POINTS)
        return read_part(library, space, type, selected);

    /* Only the number of elements tells a scalar from a null dataspace. */
    selection_box(&selected->selection, NULL, &selected->extent);
    return type == ABI_SELECTION_ALL && (rank > 0 || library->H5Sget_select_npoints(space) == 1)
               ? REASON_NONE
               : REASON_SELECTION;
}

enum reason selected_find_in_memory(const struct read *read, uint64_t elements,
                                    struct selected *memory)
{
    if (space_is_id(read->memory_space))
        return selected_find(read->library, read->memory_space, memory);

    memory->list = NULL;
    if (read->memory_space != ABI_SPACE_BLOCK ||
        !hdf5_has_block_space(library_version(read->library)))
        return REASON_SELECTION;

    memory->extent = (struct shape){.rank = 1, .dim = {elements}};
    selection_box(&memory->selection, NULL, &memory->extent);
    return REASON_NONE;
}

bool selected_is_one_run(const struct selected *selected)
{
    const struct selection *selection = &selected->selection;
    bool has_begun = false;

    for (unsigned i = 0; i < selection->rank; i++) {
        const struct axis *axis = &selection->axis[i];
        if (axis->count > 1 || (has_begun && axis->block != selected->extent.dim[i]))
            return false;
        has_begun |= axis->block > 1;
    }
    return selection->kind == SELECT_REGULAR;
}

static enum reason find_in_file(const struct read *read, const struct shape *shape,
                                struct selected *file)
{
    if (read->file_space == ABI_SPACE_ALL) {
        file->extent = *shape;
        selection_box(&file->selection, NULL, shape);
        return REASON_NONE;
    }
    if (!space_is_id(read->file_space))
        return REASON_SELECTION;

    enum reason reason = selected_find(read->library, read->file_space, file);
    return reason == REASON_NONE && !shape_equal(&file->extent, shape) ? REASON_SELECTION : reason;
}

enum reason placement_find(const struct read *read, const struct grid *grid,
                           struct placement *placement)
{
    const struct selection *selection = &placement->file.selection;
    placement->file.list = NULL;
    placement->pieces.grid = NULL;

    enum reason reason = find_in_file(read, &grid->layout.shape, &placement->file);
    if (reason != REASON_NONE)
        return reason;
    if (pieces_make(&placement->pieces, grid, selection))
        return REASON_ERROR;

    selection_bounds(selection, placement->bounds.start, &placement->bounds.size);
    placement->bytes = selection->elements * grid->layout.element_bytes;
    placement->chunks = pieces_count(&placement->pieces);
    return REASON_NONE;
}

void placement_free(struct placement *placement)
{
    if (placement->pieces.grid)
        pieces_free(&placement->pieces);
    free(placement->file.list);
}

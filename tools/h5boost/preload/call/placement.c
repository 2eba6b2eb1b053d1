#include "h5boost/preload/call/call.h"

#include "chunkio/selection_read.h"

static void select_all(const struct shape *extent, struct box *box)
{
    box->size.rank = extent->rank;

    for (unsigned i = 0; i < extent->rank; i++) {
        box->start[i] = 0;
        box->size.dim[i] = extent->dim[i];
    }
}

/* HDF5 itself drops H5Soffset_simple's offset on some paths, so a selection that has one is left to
 * it. */
static enum reason select_bounds(const struct hdf5_library *library, hid_t space,
                                 const struct shape *extent, struct box *box)
{
    struct selection selection;
    bool is_offset;
    if (extent->rank == 0 ||
        !selection_read_bounds(&library->calls, space, extent->rank, &selection) ||
        !selection_read_regular(&library->calls, space, &selection, &is_offset) || is_offset)
        return REASON_SELECTION;

    box->size.rank = extent->rank;
    for (unsigned i = 0; i < extent->rank; i++) {
        const struct axis *axis = &selection.axis[i];
        if (axis->count > 1)
            return REASON_SELECTION;
        if (axis->block == 0 || axis->start >= extent->dim[i] ||
            axis->block > extent->dim[i] - axis->start)
            return REASON_ERROR;

        box->start[i] = axis->start;
        box->size.dim[i] = axis->block;
    }
    return REASON_NONE;
}

/* Points are read in the order of their list, so they are no box even where they fill one. */
static enum reason read_box(const struct hdf5_library *library, hid_t space, struct shape *extent,
                            struct box *box)
{
    int type = library->calls.H5Sget_select_type(space);
    if (type != ABI_SELECTION_ALL && type != ABI_SELECTION_HYPERSLAB)
        return type < 0 ? REASON_ERROR : REASON_SELECTION;

    int rank = library->calls.H5Sget_simple_extent_dims(space, extent->dim, NULL);
    if (rank < 0)
        return REASON_ERROR;
    extent->rank = (unsigned)rank;

    if (type == ABI_SELECTION_HYPERSLAB)
        return select_bounds(library, space, extent, box);

    /* Only the number of elements tells a scalar from a null dataspace. */
    select_all(extent, box);
    return rank > 0 || library->H5Sget_select_npoints(space) == 1 ? REASON_NONE : REASON_SELECTION;
}

static enum reason find_file_box(const struct read *read, const struct layout *layout,
                                 struct box *box)
{
    if (read->file_space == ABI_SPACE_ALL) {
        select_all(&layout->shape, box);
        return REASON_NONE;
    }
    if (!space_is_id(read->file_space))
        return REASON_SELECTION;

    struct shape extent;
    enum reason reason = read_box(read->library, read->file_space, &extent, box);
    if (reason == REASON_NONE && !shape_equal(&extent, &layout->shape))
        return REASON_SELECTION;
    return reason;
}

static void set_dense_strides(const struct shape *shape, size_t element_bytes, size_t *strides)
{
    for (unsigned i = shape->rank; i-- > 0;) {
        strides[i] = element_bytes;
        element_bytes *= shape->dim[i];
    }
}

/* Whether the box is one stretch of its array. */
static bool is_one_run(const struct shape *extent, const struct shape *size)
{
    unsigned axis = 0;
    while (axis < size->rank && size->dim[axis] == 1)
        axis++;

    for (axis++; axis < size->rank; axis++)
        if (size->dim[axis] != extent->dim[axis])
            return false;
    return true;
}

/* Two boxes of as many elements match if they are the same but for axes of length 1. */
static enum reason match_axes(const struct shape *size, const size_t *strides,
                              struct placement *placement)
{
    const struct shape *wanted = &placement->box.size;
    unsigned axis = 0;

    for (unsigned i = 0; i < wanted->rank; i++) {
        if (wanted->dim[i] == 1)
            continue;

        while (axis < size->rank && size->dim[axis] == 1)
            axis++;
        if (axis == size->rank || size->dim[axis] != wanted->dim[i])
            return REASON_SELECTION;
        /* NOLINTNEXTLINE(*core.*): a box has the rank of its array */
        placement->strides.bytes[i] = strides[axis++];
    }
    return REASON_NONE;
}

/* The placement is that of a dense buffer so far. */
static enum reason place_in_array(const struct shape *extent, const struct box *box,
                                  size_t element_bytes, struct placement *placement)
{
    if (shape_elements(&box->size) != shape_elements(&placement->box.size))
        return REASON_ERROR;
    if (capped_product(shape_elements(extent), element_bytes) > MAX_SIZE)
        return REASON_ERROR;

    size_t strides[MAX_RANK];
    set_dense_strides(extent, element_bytes, strides);
    for (unsigned i = 0; i < extent->rank; i++)
        placement->first += box->start[i] * strides[i];

    return is_one_run(extent, &box->size) ? REASON_NONE
                                          : match_axes(&box->size, strides, placement);
}

enum reason placement_find(const struct read *read, const struct layout *layout,
                           struct placement *placement)
{
    enum reason reason = find_file_box(read, layout, &placement->box);
    if (reason != REASON_NONE)
        return reason;

    placement->bytes = shape_elements(&placement->box.size) * layout->element_bytes;
    placement->first = read->buffer;
    placement->strides.element_bytes = layout->element_bytes;
    selection_box(&placement->selection, placement->box.start, &placement->box.size);
    set_dense_strides(&placement->box.size, layout->element_bytes, placement->strides.bytes);

    if (read->memory_space == ABI_SPACE_ALL)
        return place_in_array(&layout->shape, &placement->box, layout->element_bytes, placement);
    if (read->memory_space == ABI_SPACE_BLOCK &&
        hdf5_has_block_space(library_version(read->library)))
        return REASON_NONE;
    if (!space_is_id(read->memory_space))
        return REASON_SELECTION;

    struct shape extent;
    struct box box;
    reason = read_box(read->library, read->memory_space, &extent, &box);
    if (reason != REASON_NONE)
        return reason;
    return place_in_array(&extent, &box, layout->element_bytes, placement);
}

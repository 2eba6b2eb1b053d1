#include "access/dataspace.h"

int h5_fit_space(hid_t *space, struct shape *shape, const struct selection *selection)
{
    if (*space > 0 && selection_has_shape(selection, shape))
        return 0;

    *shape = selection_shape(selection);
    if (h5_close(space))
        return -1;

    *space = h5_space(shape);
    return *space < 0 ? -1 : 0;
}

static herr_t select_regular(hid_t space, const struct selection *selection)
{
    hsize_t start[MAX_RANK];
    hsize_t stride[MAX_RANK];
    hsize_t count[MAX_RANK];
    hsize_t block[MAX_RANK];

    for (unsigned i = 0; i < selection->rank; i++) {
        const struct axis *axis = &selection->axis[i];

        start[i] = axis->start;
        stride[i] = axis->stride;
        count[i] = axis->count;
        block[i] = axis->block;
    }
    return H5Sselect_hyperslab(space, H5S_SELECT_SET, start, stride, count, block);
}

static herr_t select_blocks(hid_t space, const struct selection *selection)
{
    size_t rank = selection->rank;

    for (size_t item = 0; item < selection->items; item++) {
        const uint64_t *first = selection->list + 2 * rank * item;
        const uint64_t *last = first + rank;

        hsize_t start[MAX_RANK];
        hsize_t count[MAX_RANK];
        for (size_t i = 0; i < rank; i++) {
            start[i] = first[i];
            count[i] = last[i] - first[i] + 1;
        }

        H5S_seloper_t combine = item == 0 ? H5S_SELECT_SET : H5S_SELECT_OR;
        if (H5Sselect_hyperslab(space, combine, start, NULL, count, NULL) < 0)
            return -1;
    }
    return 0;
}

static herr_t select_points(hid_t space, const struct selection *selection)
{
    /* hsize_t has 64 bits too, but is another type in some versions. */
    const void *coordinates = selection->list;

    return H5Sselect_elements(space, H5S_SELECT_SET, selection->items, coordinates);
}

int h5_select(hid_t space, const struct selection *selection)
{
    herr_t result;

    if (selection->elements == 0)
        result = H5Sselect_none(space);
    else if (selection->kind == SELECT_REGULAR)
        result = select_regular(space, selection);
    else if (selection->kind == SELECT_POINTS)
        result = select_points(space, selection);
    else
        result = select_blocks(space, selection);

    return result < 0 ? h5_fail("cannot select a window") : 0;
}

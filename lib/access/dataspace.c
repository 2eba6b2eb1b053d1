#include "access/dataspace.h"

int h5_fit_space(hid_t *space, struct shape *shape, const struct selection *selection)
{
    struct shape packed = selection_shape(selection);
    if (*space > 0 && shape_equal(&packed, shape))
        return 0;
    *shape = packed;
    return h5_close(space) || (*space = h5_space(shape)) < 0 ? -1 : 0;
}

static herr_t select_listed(hid_t space, const struct selection *selection)
{
    size_t rank = selection->rank;
    hsize_t start[MAX_RANK], count[MAX_RANK];
    if (selection->kind == SELECT_POINTS)
        return H5Sselect_elements(space, H5S_SELECT_SET, selection->items,
                                  (const void *)selection->list);
    for (size_t item = 0; item < selection->items; item++) {
        const uint64_t *first = selection->list + 2 * rank * item;
        for (size_t i = 0; i < rank; i++) {
            start[i] = first[i];
            count[i] = first[rank + i] - first[i] + 1;
        }
        if (H5Sselect_hyperslab(space, item ? H5S_SELECT_OR : H5S_SELECT_SET, start, NULL, count,
                                NULL) < 0)
            return -1;
    }
    return 0;
}

int h5_select(hid_t space, const struct selection *selection)
{
    hsize_t start[MAX_RANK], stride[MAX_RANK], count[MAX_RANK], block[MAX_RANK];
    for (unsigned i = 0; selection->kind == SELECT_REGULAR && i < selection->rank; i++) {
        const struct axis *axis = &selection->axis[i];
        start[i] = axis->start;
        stride[i] = axis->stride;
        count[i] = axis->count;
        block[i] = axis->block;
    }
    herr_t result = !selection->elements ? H5Sselect_none(space)
                    : selection->kind != SELECT_REGULAR
                        ? select_listed(space, selection)
                        : H5Sselect_hyperslab(space, H5S_SELECT_SET, start, stride, count, block);
    return result < 0 ? h5_fail("cannot select a window") : 0;
}

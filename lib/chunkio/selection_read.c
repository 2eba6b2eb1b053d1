#include "chunkio/selection_read.h"

#include <stdlib.h>

bool selection_read_bounds(const struct hdf5_calls *calls, hid_t space, unsigned rank,
                           struct selection *selection)
{
    /* HDF5 sets a number for each axis of the space, which shows its rank with no other call. */
    uint64_t first[MAX_RANK + 1];
    struct shape box;
    first[rank - 1] = NO_SELECTED_INDEX;
    first[rank] = NO_SELECTED_INDEX;
    if (calls->H5Sget_select_bounds(space, first, box.dim) < 0)
        return false;
    if (first[rank - 1] == NO_SELECTED_INDEX || first[rank] != NO_SELECTED_INDEX)
        return false;

    /* HDF5 gave the last corner. */
    box.rank = rank;
    for (unsigned i = 0; i < rank; i++)
        box.dim[i] -= first[i] - 1;
    selection_box(selection, first, &box);
    return true;
}

bool selection_read_regular(const struct hdf5_calls *calls, hid_t space,
                            struct selection *selection, bool *is_offset)
{
    uint64_t start[MAX_RANK], stride[MAX_RANK], count[MAX_RANK], block[MAX_RANK];
    if (calls->H5Sget_regular_hyperslab(space, start, stride, count, block) < 0)
        return false;

    *is_offset = false;
    selection->elements = 1;
    for (unsigned i = 0; i < selection->rank; i++) {
        struct axis *axis = &selection->axis[i];
        uint64_t selected = capped_product(count[i], block[i]);

        *is_offset |= axis->start != start[i];
        if (count[i] == 1 || stride[i] == block[i])
            *axis = (struct axis){axis->start, .stride = 1, .count = 1, .block = selected};
        else
            *axis = (struct axis){axis->start, stride[i], count[i], block[i]};
        selection->elements = capped_product(selection->elements, selected);
    }
    return true;
}

static uint64_t numbers_in(enum selection_kind kind, uint64_t items, uint64_t rank)
{
    return capped_product(items, kind == SELECT_POINTS ? rank : 2 * rank);
}

uint64_t *selection_read_items(const struct hdf5_calls *calls, hid_t space,
                               enum selection_kind kind, uint64_t items, unsigned rank)
{
    uint64_t *list = reallocarray(NULL, numbers_in(kind, items, rank), sizeof *list);
    if (!list)
        return NULL;

    herr_t result = kind == SELECT_POINTS
                        ? calls->H5Sget_select_elem_pointlist(space, 0, items, list)
                        : calls->H5Sget_select_hyper_blocklist(space, 0, items, list);
    if (result >= 0)
        return list;

    free(list);
    return NULL;
}

uint64_t *selection_read_list(const struct hdf5_calls *calls, hid_t space, enum selection_kind kind,
                              uint64_t elements, uint64_t most_numbers, struct selection *selection,
                              bool *is_offset)
{
    unsigned rank = selection->rank;
    int64_t items =
        kind == SELECT_POINTS ? (int64_t)elements : calls->H5Sget_select_hyper_nblocks(space);
    if (items <= 0 || numbers_in(kind, (uint64_t)items, rank) > most_numbers)
        return NULL;

    uint64_t *list = selection_read_items(calls, space, kind, (uint64_t)items, rank);
    if (!list)
        return NULL;

    selection->kind = kind;
    selection->elements = elements;
    selection->list = list;
    selection->items = (size_t)items;

    /* Adds the offset. The axes still have the box's first corner. */
    uint64_t listed_first[MAX_RANK];
    struct shape extent;
    selection_bounds(selection, listed_first, &extent);
    *is_offset = false;
    for (unsigned i = 0; i < rank; i++)
        *is_offset |= selection->axis[i].start != listed_first[i];
    for (size_t i = 0; *is_offset && i < selection_list_length(selection); i++)
        list[i] += selection->axis[i % rank].start - listed_first[i % rank];
    return list;
}

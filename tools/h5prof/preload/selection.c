#include "selection.h"

#include <stdlib.h>

/* The bounds include H5Soffset_simple's offset, which the other answers leave out. */
static void read_regular(const struct library *library, hid_t space, const uint64_t *first,
                         struct selection *selection)
{
    hsize_t start[MAX_RANK], stride[MAX_RANK], count[MAX_RANK], block[MAX_RANK];
    if (library->H5Sget_regular_hyperslab(space, start, stride, count, block) < 0)
        return;
    selection->elements = 1;
    for (unsigned i = 0; i < selection->rank; i++) {
        bool solid = count[i] == 1 || stride[i] == block[i];
        selection->axis[i] = solid ? (struct axis){first[i], 1, 1, count[i] * block[i]}
                                   : (struct axis){first[i], stride[i], count[i], block[i]};
        selection->elements *= count[i] * block[i];
    }
}

static uint64_t *read_listed(const struct library *library, hid_t space, bool points,
                             uint64_t elements, const uint64_t *first, struct selection *selection)
{
    int64_t items = points ? (int64_t)elements : library->H5Sget_select_hyper_nblocks(space);
    uint64_t numbers =
                 capped_product((uint64_t)items, (uint64_t)selection->rank * (points ? 1 : 2)),
             least[MAX_RANK];
    uint64_t *list =
        items > 0 && numbers <= MAX_LISTED_NUMBERS ? malloc(numbers * sizeof *list) : NULL;
    struct shape extent;
    if (!list ||
        (points ? library->H5Sget_select_elem_pointlist
                : library->H5Sget_select_hyper_blocklist)(space, 0, (hsize_t)items, list) < 0)
        return list;
    selection->kind = points ? SELECT_POINTS : SELECT_BLOCKS;
    selection->elements = elements;
    selection->list = list;
    selection->items = (size_t)items;
    selection_bounds(selection, least, &extent);
    for (size_t i = 0; i < numbers; i++)
        list[i] += first[i % extent.rank] - least[i % extent.rank];
    return list;
}

uint64_t *selection_read(const struct dataset *dataset, hid_t space, uint64_t elements,
                         bool writing, struct selection *selection)
{
    const struct library *library = dataset->library;
    uint64_t first[MAX_RANK];
    struct shape box;
    box.rank = dataset->layout.shape.rank;
    if (space <= LAST_SPACE_SENTINEL || !box.rank ||
        library->H5Sget_select_bounds(space, first, box.dim) < 0) {
        selection_box(selection, NULL, &dataset->layout.shape);
        return NULL;
    }
    for (unsigned i = 0; i < box.rank; i++)
        box.dim[i] -= first[i] - 1;
    selection_box(selection, first, &box);
    /* One question settles most calls. Only to a write does it matter whether a box is a list of
     * points. */
    if (selection->elements == elements && (!writing || elements == 1))
        return NULL;
    int type = library->H5Sget_select_type(space);
    if (type != SELECTION_POINTS &&
        (type != SELECTION_HYPERSLAB || selection->elements == elements))
        return NULL;
    if (type == SELECTION_POINTS || library->H5Sis_regular_hyperslab(space) <= 0)
        return read_listed(library, space, type == SELECTION_POINTS, elements, first, selection);
    read_regular(library, space, first, selection);
    return NULL;
}

bool selection_has_gaps(const struct library *library, hid_t memory, uint64_t elements)
{
    return memory > LAST_SPACE_SENTINEL &&
           library->H5Sget_simple_extent_npoints(memory) > (int64_t)elements;
}

struct label selection_label(const struct selection *selection)
{
    struct label label = {""};
    if (selection->kind != SELECT_REGULAR)
        return label_format("[%zu %s]", selection->items,
                            selection->kind == SELECT_POINTS ? "points" : "blocks");
    for (unsigned i = 0; i < selection->rank; i++) {
        const struct axis *axis = &selection->axis[i];
        uint64_t end = axis->start + (axis->count - 1) * axis->stride + axis->block;
        label = label_format("%s%s%zu:%zu", label.text, i ? ", " : "", axis->start, end);
        if (axis->count > 1)
            label = label_format(axis->block > 1 ? "%s:%zu in blocks of %zu" : "%s:%zu", label.text,
                                 axis->stride, axis->block);
    }
    return label_format("[%s]", label.text);
}

#include "h5prof/preload/datasets/internal.h"

#include "base/bits.h"

#include <stdlib.h>

/* Of a list that was too long to read, the form is that of so many items at its start. */
#define SAMPLED_ITEMS 4096

/* Selects the bounding box, and gives its first corner. That includes H5Soffset_simple's offset,
 * which HDF5's other answers leave out. */
static bool read_bounds(const struct hdf5_library *library, hid_t space, unsigned rank,
                        uint64_t *first, struct selection *selection)
{
    /* HDF5 sets a number for each axis of the space, which shows its rank with no other call. */
    struct shape box;
    first[rank - 1] = NO_SELECTED_INDEX;
    first[rank] = NO_SELECTED_INDEX;
    if (library->H5Sget_select_bounds(space, first, box.dim) < 0)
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

static void read_regular(const struct hdf5_library *library, hid_t space, const uint64_t *first,
                         struct selection *selection)
{
    hsize_t start[MAX_RANK], stride[MAX_RANK], count[MAX_RANK], block[MAX_RANK];
    if (library->H5Sget_regular_hyperslab(space, start, stride, count, block) < 0)
        return;

    selection->elements = 1;
    for (unsigned i = 0; i < selection->rank; i++) {
        struct axis *axis = &selection->axis[i];
        uint64_t selected = count[i] * block[i];

        if (count[i] == 1 || stride[i] == block[i])
            *axis = (struct axis){.start = first[i], .stride = 1, .count = 1, .block = selected};
        else
            *axis = (struct axis){
                .start = first[i], .stride = stride[i], .count = count[i], .block = block[i]};
        selection->elements *= selected;
    }
}

/* The coordinates of so many points or blocks, for the caller to free; NULL if they are too many.
 */
static uint64_t *read_coordinates(const struct hdf5_library *library, hid_t space,
                                  enum selection_kind kind, uint64_t items, uint64_t numbers)
{
    uint64_t *list = numbers <= MAX_LISTED_NUMBERS ? malloc(numbers * sizeof *list) : NULL;
    if (!list)
        return NULL;

    herr_t result = kind == SELECT_POINTS
                        ? library->H5Sget_select_elem_pointlist(space, 0, items, list)
                        : library->H5Sget_select_hyper_blocklist(space, 0, items, list);
    if (result >= 0)
        return list;

    free(list);
    return NULL;
}

static uint64_t *read_list(const struct hdf5_library *library, hid_t space,
                           enum selection_kind kind, uint64_t elements, const uint64_t *first,
                           struct selection *selection)
{
    int64_t items =
        kind == SELECT_POINTS ? (int64_t)elements : library->H5Sget_select_hyper_nblocks(space);
    if (items <= 0)
        return NULL;

    unsigned rank = selection->rank;
    uint64_t corners = kind == SELECT_POINTS ? 1 : 2;
    uint64_t numbers = capped_product((uint64_t)items, corners * rank);
    uint64_t *list = read_coordinates(library, space, kind, (uint64_t)items, numbers);
    if (!list)
        return NULL;

    selection->kind = kind;
    selection->elements = elements;
    selection->list = list;
    selection->items = (size_t)items;

    /* Adds the dataspace's offset. */
    uint64_t listed_first[MAX_RANK];
    struct shape extent;
    selection_bounds(selection, listed_first, &extent);
    for (size_t i = 0; i < numbers; i++)
        list[i] += first[i % rank] - listed_first[i % rank];
    return list;
}

/* `selection` is its bounding box so far. Returns the memory of its list, or NULL. */
static uint64_t *read_parts(const struct hdf5_library *library, hid_t space, uint64_t elements,
                            bool writing, const uint64_t *first, struct selection *selection)
{
    /* One question settles most calls. Only to a write does it matter whether a box is a list of
     * points. */
    bool fills_box = selection->elements == elements;
    if (fills_box && (!writing || elements == 1))
        return NULL;

    int type = library->H5Sget_select_type(space);
    if (type == ABI_SELECTION_POINTS)
        return read_list(library, space, SELECT_POINTS, elements, first, selection);
    if (type != ABI_SELECTION_HYPERSLAB || fills_box)
        return NULL;
    if (library->H5Sis_regular_hyperslab(space) <= 0)
        return read_list(library, space, SELECT_BLOCKS, elements, first, selection);

    read_regular(library, space, first, selection);
    return NULL;
}

bool selection_read(const struct open_dataset *dataset, hid_t space, uint64_t elements,
                    bool writing, struct selection *selection, uint64_t **list)
{
    uint64_t first[MAX_RANK + 1];
    if (!read_bounds(dataset->library, space, dataset->traits.rank, first, selection))
        return false;

    *list = read_parts(dataset->library, space, elements, writing, first, selection);
    return true;
}

static bool points_ascend(const uint64_t *list, size_t items, size_t rank)
{
    for (const uint64_t *point = list + rank; point < list + items * rank; point += rank) {
        const uint64_t *former = point - rank;
        size_t axis = 0;
        while (axis + 1 < rank && point[axis] == former[axis])
            axis++;
        if (point[axis] <= former[axis])
            return false;
    }
    return true;
}

/* A bit for each axis on which some block does not span the box around them all. */
static uint32_t axes_with_gaps(const uint64_t *list, size_t items, const struct shape *box)
{
    uint32_t axes = 0;

    for (size_t item = 0; item < items; item++) {
        const uint64_t *first = list + 2 * item * box->rank;
        const uint64_t *last = first + box->rank;
        for (unsigned i = 0; i < box->rank; i++)
            if (last[i] - first[i] + 1 != box->dim[i])
                axes |= 1U << i;
    }
    return axes;
}

static void read_listed_form(const struct hdf5_library *library, hid_t space,
                             enum selection_kind kind, uint64_t all_items,
                             const struct selection *selection, const struct shape *box,
                             struct selection_form *form)
{
    size_t items = selection->kind == kind ? selection->items : min_u64(all_items, SAMPLED_ITEMS);
    uint64_t *sample = selection->kind == kind
                           ? NULL
                           : read_coordinates(library, space, kind, items, 2 * items * box->rank);
    const uint64_t *list = selection->kind == kind ? selection->list : sample;
    if (!list)
        return;

    if (kind == SELECT_POINTS) {
        form->kind = points_ascend(list, items, box->rank) ? FORM_MASK : FORM_OTHER;
    } else {
        form->listed = axes_with_gaps(list, items, box);
        form->kind = count_set_bits(form->listed) == 1 ? FORM_BY_AXES : FORM_OTHER;
    }
    free(sample);
}

/* Runs of several indices are no step, but a list can give them. */
static void read_regular_form(const struct selection *selection, struct selection_form *form)
{
    for (unsigned i = selection->rank; i-- > 0;) {
        const struct axis *axis = &selection->axis[i];
        if (axis->count > 1 && axis->block > 1) {
            form->listed |= 1U << i;
        } else if (axis->count > 1) {
            form->stepped |= 1U << i;
            form->first_step = axis->stride;
        }
    }
    form->kind = count_set_bits(form->listed) <= 1 ? FORM_BY_AXES : FORM_OTHER;
}

struct selection_form selection_read_form(const struct open_dataset *dataset, hid_t space,
                                          uint64_t elements, const struct selection *selection)
{
    const struct hdf5_library *library = dataset->library;
    struct selection_form form = {.kind = FORM_OTHER};
    uint64_t start[MAX_RANK], extent[MAX_RANK];
    struct shape box;
    selection_bounds(selection, start, &box);
    if (library->calls.H5Sget_simple_extent_dims(space, extent, NULL) < 0)
        return form;

    /* A selection that stands as its bounding box looks regular, and so do points that fill one. */
    if (library->H5Sget_select_type(space) == ABI_SELECTION_POINTS) {
        read_listed_form(library, space, SELECT_POINTS, elements, selection, &box, &form);
    } else if (selection->kind == SELECT_REGULAR && selection->elements == elements) {
        read_regular_form(selection, &form);
    } else {
        int64_t blocks = library->H5Sget_select_hyper_nblocks(space);
        if (blocks > 0)
            read_listed_form(library, space, SELECT_BLOCKS, (uint64_t)blocks, selection, &box,
                             &form);
    }
    if (form.kind != FORM_BY_AXES)
        return (struct selection_form){.kind = form.kind};

    for (unsigned i = 0; i < box.rank; i++) {
        if ((form.stepped | form.listed) >> i & 1)
            continue;
        if (box.dim[i] == 1)
            form.single |= 1U << i;
        else if (box.dim[i] < extent[i])
            form.ranged |= 1U << i;
    }
    return form;
}

/* As a slice in Python. */
static struct label label_axis(const struct axis *axis)
{
    uint64_t end = axis->start + (axis->count - 1) * axis->stride + axis->block;

    if (axis->count <= 1)
        return label_format("%zu:%zu", axis->start, end);
    if (axis->block <= 1)
        return label_format("%zu:%zu:%zu", axis->start, end, axis->stride);
    return label_format("%zu:%zu:%zu in blocks of %zu", axis->start, end, axis->stride,
                        axis->block);
}

void selection_describe(const struct selection *selection, struct label *text)
{
    if (selection->kind != SELECT_REGULAR) {
        const char *items = selection->kind == SELECT_POINTS ? "points" : "blocks";
        *text = label_format("[%zu %s]", selection->items, items);
        return;
    }

    struct label axes = {""};
    for (unsigned i = 0; i < selection->rank; i++)
        axes =
            label_format("%s%s%s", axes.text, i ? ", " : "", label_axis(&selection->axis[i]).text);
    *text = label_format("[%s]", axes.text);
}

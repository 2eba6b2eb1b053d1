#include "h5prof/preload/datasets/internal.h"

#include "base/bits.h"
#include "chunkio/selection_read.h"

#include <stdlib.h>

/* Of a list that was too long to read, the form is that of so many items at its start. */
#define SAMPLED_ITEMS 4096

/* `selection` is its bounding box so far. Returns the memory of its list, or NULL. */
static uint64_t *read_parts(const struct hdf5_library *library, hid_t space, uint64_t elements,
                            bool writing, struct selection *selection)
{
    /* One question settles most calls. Only to a write does it matter whether a box is a list of
     * points. */
    bool fills_box = selection->elements == elements;
    if (fills_box && (!writing || elements == 1))
        return NULL;

    bool is_offset;
    int type = library->calls.H5Sget_select_type(space);
    if (type == ABI_SELECTION_POINTS)
        return selection_read_list(&library->calls, space, SELECT_POINTS, elements,
                                   MAX_LISTED_NUMBERS, selection, &is_offset);
    if (type != ABI_SELECTION_HYPERSLAB || fills_box)
        return NULL;
    if (library->calls.H5Sis_regular_hyperslab(space) <= 0)
        return selection_read_list(&library->calls, space, SELECT_BLOCKS, elements,
                                   MAX_LISTED_NUMBERS, selection, &is_offset);

    (void)selection_read_regular(&library->calls, space, selection, &is_offset);
    return NULL;
}

bool selection_read(const struct open_dataset *dataset, hid_t space, uint64_t elements,
                    bool writing, struct selection *selection, uint64_t **list)
{
    if (!selection_read_bounds(&dataset->library->calls, space, dataset->traits.rank, selection))
        return false;

    *list = read_parts(dataset->library, space, elements, writing, selection);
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
                           : selection_read_items(&library->calls, space, kind, items, box->rank);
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
    if (library->calls.H5Sget_select_type(space) == ABI_SELECTION_POINTS) {
        read_listed_form(library, space, SELECT_POINTS, elements, selection, &box, &form);
    } else if (selection->kind == SELECT_REGULAR && selection->elements == elements) {
        read_regular_form(selection, &form);
    } else {
        int64_t blocks = library->calls.H5Sget_select_hyper_nblocks(space);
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

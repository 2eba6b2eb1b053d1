#include "chunkio/selection.h"

void selection_box(struct selection *selection, const uint64_t *start, const struct shape *extent)
{
    selection->kind = SELECT_REGULAR;
    selection->rank = extent->rank;
    selection->elements = shape_elements(extent);

    for (unsigned i = 0; i < extent->rank; i++)
        selection->axis[i] = (struct axis){
            .start = start ? start[i] : 0,
            .stride = 1,
            .count = 1,
            .block = extent->dim[i],
        };
}

static bool keeps_its_axes(const struct selection *selection)
{
    return selection->kind == SELECT_REGULAR && selection->rank > 0;
}

static unsigned packed_rank(const struct selection *selection)
{
    return keeps_its_axes(selection) ? selection->rank : 1;
}

static uint64_t packed_length(const struct selection *selection, unsigned axis)
{
    if (!keeps_its_axes(selection))
        return selection->elements;
    return axis_length(&selection->axis[axis]);
}

struct shape selection_shape(const struct selection *selection)
{
    struct shape shape = {.rank = packed_rank(selection)};

    for (unsigned i = 0; i < shape.rank; i++)
        shape.dim[i] = packed_length(selection, i);
    return shape;
}

bool selection_has_dims(const struct selection *selection, unsigned rank, const uint64_t *dim)
{
    if (rank != packed_rank(selection))
        return false;

    for (unsigned i = 0; i < rank; i++)
        if (dim[i] != packed_length(selection, i))
            return false;
    return true;
}

void selection_item(const struct selection *selection, size_t item, struct selection *box)
{
    /* A point is both corners of its box. */
    size_t rank = selection->rank;
    size_t first_to_last = selection->kind == SELECT_BLOCKS ? rank : 0;
    const uint64_t *first = selection->list + item * (rank + first_to_last);
    const uint64_t *last = first + first_to_last;

    struct shape extent = {.rank = selection->rank};
    for (size_t i = 0; i < rank; i++)
        extent.dim[i] = last[i] - first[i] + 1;

    selection_box(box, first, &extent);
}

static void regular_bounds(const struct selection *selection, uint64_t *start, uint64_t *extent)
{
    for (unsigned i = 0; i < selection->rank; i++) {
        const struct axis *axis = &selection->axis[i];

        start[i] = axis->start;
        extent[i] = (axis->count - 1) * axis->stride + axis->block;
    }
}

static void listed_bounds(const struct selection *selection, uint64_t *start, uint64_t *extent)
{
    size_t length = selection_list_length(selection);

    for (unsigned i = 0; i < selection->rank; i++) {
        uint64_t first = UINT64_MAX;
        uint64_t last = 0;
        for (size_t j = i; j < length; j += selection->rank) {
            first = min_u64(first, selection->list[j]);
            last = max_u64(last, selection->list[j]);
        }

        start[i] = first;
        extent[i] = last - first + 1;
    }
}

void selection_bounds(const struct selection *selection, uint64_t *start, struct shape *extent)
{
    extent->rank = selection->rank;
    if (selection->kind == SELECT_REGULAR)
        regular_bounds(selection, start, extent->dim);
    else
        listed_bounds(selection, start, extent->dim);
}

uint64_t axis_below(const struct axis *axis, uint64_t index)
{
    if (index <= axis->start)
        return 0;

    uint64_t past_start = index - axis->start;
    if (axis->count == 1)
        return min_u64(past_start, axis->block);

    uint64_t earlier_blocks = min_u64(past_start / axis->stride, axis->count - 1);
    uint64_t in_last_block = min_u64(past_start - earlier_blocks * axis->stride, axis->block);
    return earlier_blocks * axis->block + in_last_block;
}

uint64_t axis_from(const struct axis *axis, uint64_t index)
{
    uint64_t below = axis_below(axis, index);

    return below == axis_length(axis) ? NO_SELECTED_INDEX : axis_nth(axis, below);
}

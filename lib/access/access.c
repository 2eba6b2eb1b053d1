#include "access/access.h"

void selection_box(struct selection *selection, const uint64_t *start, const struct shape *extent)
{
    selection->kind = SELECT_REGULAR;
    selection->rank = extent->rank;
    selection->elements = shape_elements(extent);
    for (unsigned i = 0; i < extent->rank; i++)
        selection->axis[i] = (struct axis){start ? start[i] : 0, 1, 1, extent->dim[i]};
}

struct shape selection_shape(const struct selection *selection)
{
    struct shape shape = {1, {selection->elements}};
    for (unsigned i = 0; selection->kind == SELECT_REGULAR && i < selection->rank; shape.rank = ++i)
        shape.dim[i] = selection->axis[i].count * selection->axis[i].block;
    return shape;
}

void selection_item(const struct selection *selection, size_t item, struct selection *box)
{
    size_t rank = selection->rank, to_last = selection->kind == SELECT_BLOCKS ? rank : 0;
    const uint64_t *first = selection->list + item * (rank + to_last);
    struct shape extent = {.rank = selection->rank};
    for (size_t i = 0; i < rank; i++)
        extent.dim[i] = first[to_last + i] - first[i] + 1;
    selection_box(box, first, &extent);
}

void selection_bounds(const struct selection *selection, uint64_t *start, struct shape *extent)
{
    size_t corners = selection->items * (selection->kind == SELECT_BLOCKS ? 2 : 1);
    extent->rank = selection->rank;
    for (unsigned i = 0; i < selection->rank; i++) {
        const struct axis *axis = &selection->axis[i];
        uint64_t first = UINT64_MAX, last = 0;
        if (selection->kind == SELECT_REGULAR) {
            first = axis->start;
            last = first + (axis->count - 1) * axis->stride + axis->block - 1;
        }
        for (size_t j = 0; selection->kind != SELECT_REGULAR && j < corners; j++) {
            first = min_u64(first, selection->list[j * selection->rank + i]);
            last = max_u64(last, selection->list[j * selection->rank + i]);
        }
        start[i] = first;
        extent->dim[i] = last - first + 1;
    }
}

uint64_t axis_below(const struct axis *axis, uint64_t index)
{
    if (index <= axis->start)
        return 0;
    uint64_t past = index - axis->start,
             whole = axis->count == 1 ? 0 : min_u64(past / axis->stride, axis->count - 1);
    return whole * axis->block + min_u64(past - whole * axis->stride, axis->block);
}

uint64_t axis_from(const struct axis *axis, uint64_t index)
{
    uint64_t below = axis_below(axis, index);
    if (below == axis->count * axis->block)
        return UINT64_MAX;
    return axis->count == 1
               ? axis->start + below
               : axis->start + below / axis->block * axis->stride + below % axis->block;
}

int access_run(struct source *source, struct consumer *consumer, struct traffic *traffic)
{
    const struct access *access;
    if (!consumer)
        return -1;
    int result = source->rewind(source);
    while (!result && (result = source->next(source, &access)) > 0)
        result = consumer->take(consumer, access);
    return consumer->finish(consumer, traffic) || result < 0 ? -1 : 0;
}

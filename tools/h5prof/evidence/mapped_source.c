#include "h5prof/evidence/internal.h"

#define NO_AXIS MAX_RANK

/* What is unlimited ends with the dataset. */
static struct axis slab_axis(const struct slab *slab, const struct shape *shape, unsigned i)
{
    if (slab->rank != shape->rank)
        return (struct axis){.stride = 1, .count = 1, .block = shape->dim[i]};

    uint64_t room = shape->dim[i] - min_u64(shape->dim[i], slab->start[i]);
    struct axis axis = {.start = slab->start[i], .stride = max_u64(1, slab->stride[i])};
    axis.count = min_u64(slab->count[i], ceil_div(room, axis.stride));
    axis.block = min_u64(slab->block[i], room);

    if (axis.count <= 1 || axis.stride == axis.block)
        return (struct axis){
            .start = axis.start, .stride = 1, .count = 1, .block = axis_length(&axis)};
    return axis;
}

bool mapping_meets(const struct virtual_mapping *mapping, const struct shape *virtual_shape,
                   const uint64_t *start, const struct shape *extent)
{
    for (unsigned i = 0; i < virtual_shape->rank; i++) {
        struct axis axis = slab_axis(&mapping->here, virtual_shape, i);
        if (axis_below(&axis, start[i] + extent->dim[i]) == axis_below(&axis, start[i]))
            return false;
    }
    return true;
}

/* Gives false if the source has none of the selection. */
static bool map_selection(const struct mapped_source *mapped, const struct selection *selection,
                          struct selection *in_source)
{
    uint64_t first[MAX_RANK], end[MAX_RANK];
    struct shape extent;
    selection_bounds(selection, first, &extent);

    for (unsigned i = 0; i < extent.rank; i++) {
        end[i] = axis_below(&mapped->here[i], first[i] + extent.dim[i]);
        first[i] = axis_below(&mapped->here[i], first[i]);
        if (first[i] == end[i])
            return false;
    }

    uint64_t start[MAX_RANK];
    struct shape box = {.rank = mapped->lengths.rank};
    for (unsigned i = 0; i < box.rank; i++) {
        unsigned here = mapped->here_of[i];
        uint64_t from = here < extent.rank ? first[here] : 0;
        uint64_t to = here < extent.rank ? min_u64(end[here], mapped->lengths.dim[i]) : 1;
        if (from >= to)
            return false;

        start[i] = mapped->start[i] + from;
        box.dim[i] = to - from;
    }

    selection_box(in_source, start, &box);
    return true;
}

static int rewind_mapped(struct source *source)
{
    struct source *whole = ((struct mapped_source *)source)->whole;

    return whole->rewind(whole);
}

static int next_mapped(struct source *source, const struct access **access)
{
    struct mapped_source *mapped = (struct mapped_source *)source;

    for (;;) {
        int found = mapped->whole->next(mapped->whole, access);
        if (found <= 0 || (*access)->operation == OP_CLOSE)
            return found;
        if (!access_is_counted(*access) || (*access)->selection.elements == 0 ||
            !map_selection(mapped, &(*access)->selection, &mapped->access.selection))
            continue;

        mapped->access.operation = (*access)->operation;
        *access = &mapped->access;
        return 1;
    }
}

/* The axes that are longer than 1 pair up in their order. Only the first may differ in length, as
 * where a source has not been filled yet. */
static bool pair_axes(struct mapped_source *mapped, unsigned virtual_rank)
{
    unsigned here = 0;
    unsigned pairs = 0;

    for (unsigned i = 0; i < mapped->lengths.rank; i++) {
        mapped->here_of[i] = NO_AXIS;
        if (mapped->lengths.dim[i] == 1)
            continue;

        while (here < virtual_rank && axis_length(&mapped->here[here]) == 1)
            here++;
        if (here == virtual_rank ||
            (pairs++ > 0 && axis_length(&mapped->here[here]) != mapped->lengths.dim[i]))
            return false;
        mapped->here_of[i] = here++;
    }

    while (here < virtual_rank && axis_length(&mapped->here[here]) == 1)
        here++;
    return here == virtual_rank;
}

static int count_accesses(struct source *source)
{
    const struct access *access;
    int found = source->rewind(source) ? -1 : 1;

    while (found > 0 && (found = source->next(source, &access)) > 0)
        source->length += access_is_counted(access);
    return found;
}

int mapped_source_open(struct mapped_source *mapped, struct source *whole,
                       const struct virtual_mapping *mapping, const struct shape *virtual_shape,
                       const struct shape *source_shape)
{
    *mapped = (struct mapped_source){
        .source = {.rewind = rewind_mapped, .next = next_mapped},
        .whole = whole,
        .lengths.rank = source_shape->rank,
    };

    for (unsigned i = 0; i < virtual_shape->rank; i++)
        mapped->here[i] = slab_axis(&mapping->here, virtual_shape, i);

    for (unsigned i = 0; i < source_shape->rank; i++) {
        struct axis axis = slab_axis(&mapping->in_source, source_shape, i);
        if (axis.count != 1)
            return 0;

        mapped->start[i] = axis.start;
        mapped->lengths.dim[i] = min_u64(axis.block, source_shape->dim[i] - axis.start);
    }

    if (!pair_axes(mapped, virtual_shape->rank))
        return 0;
    return count_accesses(&mapped->source) ? -1 : mapped->source.length > 0;
}

#include "h5prof/merge/merge.h"

#include <stdlib.h>

static int by_calls(const void *left, const void *right)
{
    const struct selection_count *a = left;
    const struct selection_count *b = right;

    return (a->calls < b->calls) - (a->calls > b->calls);
}

static struct selection_count *find_alike(struct selection_counts *counts,
                                          const struct selection_count *other)
{
    for (size_t i = 0; i < counts->count; i++) {
        struct selection_count *own = &counts->items[i];
        if (own->irregular == other->irregular && shape_equal(&own->shape, &other->shape))
            return own;
    }
    return NULL;
}

void selection_counts_add(struct selection_counts *counts, const struct selection_count *added)
{
    struct selection_count *alike = find_alike(counts, added);
    struct selection_count *rarest = &counts->items[SELECTION_SHAPES_KEPT - 1];

    if (alike)
        alike->calls += added->calls;
    else if (counts->count < SELECTION_SHAPES_KEPT)
        counts->items[counts->count++] = *added;
    else if (added->calls > rarest->calls)
        *rarest = *added;

    qsort(counts->items, counts->count, sizeof *counts->items, by_calls);
}

/* The counts come from a sample of the calls. Where all shapes that it saw are kept, they make the
 * whole; otherwise some calls had other shapes. */
double selection_counts_share(const struct selection_counts *counts, size_t which,
                              uint64_t transfers)
{
    uint64_t counted = 0;
    for (size_t i = 0; i < counts->count; i++)
        counted += counts->items[i].calls;

    bool all_are_kept = counts->count < SELECTION_SHAPES_KEPT;
    uint64_t whole = all_are_kept ? counted : max_u64(counted, transfers);
    return (double)counts->items[which].calls / (double)whole;
}

void selection_counts_pack(struct packer *packer, const struct selection_counts *counts)
{
    pack_number(packer, counts->count);

    for (size_t i = 0; i < counts->count; i++) {
        pack_number(packer, counts->items[i].calls);
        pack_number(packer, counts->items[i].irregular);
        pack_shape(packer, &counts->items[i].shape);
    }
}

void selection_counts_unpack(struct cursor *cursor, struct selection_counts *counts)
{
    counts->count = take_number(cursor, SELECTION_SHAPES_KEPT);

    for (size_t i = 0; i < counts->count; i++) {
        counts->items[i].calls = take_number(cursor, UINT64_MAX);
        counts->items[i].irregular = take_number(cursor, 1) == 1;
        unpack_shape(cursor, &counts->items[i].shape);
    }
}

#include "rewrite/store.h"

#include <limits.h>

static uint64_t highest_bit(const struct datatype *type)
{
    return UINT64_C(1) << (CHAR_BIT * max_u64(1, type->bytes) - 1);
}

/* As an unsigned number that keeps the order. NULL is an element of zeros. */
static uint64_t rank_of(const struct datatype *type, const uint8_t *element)
{
    uint64_t value = 0;

    for (size_t i = 0; element && i < type->bytes; i++)
        value = value << CHAR_BIT | element[type->big_endian ? i : type->bytes - 1 - i];
    return type->is_signed ? value ^ highest_bit(type) : value;
}

bool scale_offset_gains_nothing(const struct store *store, uint64_t number, struct span plain)
{
    const struct dataset *dataset = store->dataset;
    const struct datatype *type = &dataset->type;
    if (!filters_find(&dataset->filters, FILTER_SCALEOFFSET))
        return false;

    /* Behind another filter, there is no telling what it would be given. */
    if (dataset->filters.items[0].id != FILTER_SCALEOFFSET || type->bytes > sizeof(uint64_t))
        return true;

    /* The padding of a chunk that is not filled is zeros. */
    struct box box;
    grid_box(&store->grid, number, &box);
    bool has_zeros = !dataset->layout.fills && grid_box_is_partial(&store->grid, &box);
    uint64_t least = has_zeros ? rank_of(type, NULL) : UINT64_MAX;
    uint64_t most = has_zeros ? least : 0;

    /* The fill value lies outside the range, and has a code of its own. */
    uint64_t fill = rank_of(type, store->fill);
    for (size_t at = 0; at < plain.size; at += type->bytes) {
        uint64_t value = rank_of(type, plain.bytes + at);
        if (value == fill && dataset->fill.kind != FILL_UNDEFINED)
            continue;

        least = min_u64(least, value);
        most = max_u64(most, value);
    }
    return least <= most && most - least >= highest_bit(type) - 1;
}

int scale_offset_put_without(const struct store *store, uint64_t number, struct span plain)
{
    const struct filters *all = &store->dataset->filters;
    struct coder coder = {0};
    uint32_t skipped = 0;
    int result = 0;

    for (size_t i = 0; i < all->count && result == 0; i++) {
        struct filters one = {&all->items[i], 1};
        uint32_t is_skipped = 1;
        if (coder_handles(&one))
            result = coder_encode(&coder, &one, &plain, &is_skipped);
        skipped |= is_skipped << i;
    }

    if (result == 0)
        result = route_as_stored.put(store, number, plain, skipped);
    coder_free(&coder);
    return result;
}

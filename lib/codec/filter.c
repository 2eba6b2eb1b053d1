#include "codec/filter.h"

#define SCALEOFFSET_OF_INTEGERS 2
#define SCALEOFFSET_SIZE_AT 4
#define SCALEOFFSET_HAS_FILL_AT 7

/* JPEG-XR, ZFP, B3D, SZ, JPEG, BitGroom, Granular BitRound, SZ3, SPERR, FFMPEG and BitRound. */
static const int lossy_plugins[] = {32007, 32013, 32016, 32017, 32019, 32022,
                                    32023, 32024, 32028, 32030, 37373};

int filter_set_parameter(struct filter *filter, size_t at, unsigned value, struct arena *arena)
{
    size_t count = max_u64(filter->parameter_count, at + 1);
    unsigned *parameters = arena_new(arena, count, sizeof *parameters);
    if (!parameters)
        return -1;

    for (size_t i = 0; i < filter->parameter_count; i++)
        parameters[i] = filter->parameters[i];
    parameters[at] = value;

    filter->parameter_count = count;
    filter->parameters = parameters;
    return 0;
}

bool filter_is_lossy(const struct filter *filter)
{
    /* Integers lose nothing if HDF5 is left to count their bits. */
    if (filter->id == FILTER_SCALEOFFSET)
        return filter->parameter_count < 2 || filter->parameters[0] != SCALEOFFSET_OF_INTEGERS ||
               filter->parameters[1] != 0;

    for (size_t i = 0; i < COUNT_OF(lossy_plugins); i++)
        if (filter->id == lossy_plugins[i])
            return true;
    return false;
}

int filters_copy(const struct filters *filters, struct arena *arena, struct filters *copy)
{
    struct filter *items = arena_new(arena, filters->count, sizeof *items);
    if (!items)
        return -1;

    for (size_t i = 0; i < filters->count; i++) {
        items[i] = filters->items[i];
        if (items[i].parameter_count > 0 &&
            filter_set_parameter(&items[i], 0, items[i].parameters[0], arena))
            return -1;
    }

    *copy = (struct filters){items, filters->count};
    return 0;
}

const struct filter *filters_find(const struct filters *filters, int id)
{
    for (size_t i = 0; i < filters->count; i++)
        if (filters->items[i].id == id)
            return &filters->items[i];
    return NULL;
}

static bool filter_equal(const struct filter *a, const struct filter *b)
{
    if (a->id != b->id || a->parameter_count != b->parameter_count)
        return false;

    for (size_t i = 0; i < a->parameter_count; i++)
        if (a->parameters[i] != b->parameters[i])
            return false;
    return true;
}

bool filters_equal(const struct filters *a, const struct filters *b)
{
    if (a->count != b->count)
        return false;

    for (size_t i = 0; i < a->count; i++)
        if (!filter_equal(&a->items[i], &b->items[i]))
            return false;
    return true;
}

/* After scale-offset's fill value, older versions of HDF5 stored whatever was in memory. */
static struct filter without_unused_parameters(struct filter filter)
{
    if (filter.id != FILTER_SCALEOFFSET || filter.parameter_count <= SCALEOFFSET_HAS_FILL_AT)
        return filter;

    size_t used = SCALEOFFSET_HAS_FILL_AT + 1;
    if (filter.parameters[SCALEOFFSET_HAS_FILL_AT])
        used += ceil_div(filter.parameters[SCALEOFFSET_SIZE_AT], sizeof *filter.parameters);
    filter.parameter_count = min_u64(filter.parameter_count, used);
    return filter;
}

bool filters_decode_alike(const struct filters *a, const struct filters *b)
{
    for (size_t i = 0; a->count == b->count && i < a->count; i++) {
        struct filter of_a = without_unused_parameters(a->items[i]);
        struct filter of_b = without_unused_parameters(b->items[i]);
        if (!filter_equal(&of_a, &of_b))
            return false;
    }
    return a->count == b->count;
}

bool filters_need_plugin(const struct filters *filters)
{
    for (size_t i = 0; i < filters->count; i++)
        if (filters->items[i].id > FILTER_SCALEOFFSET)
            return true;
    return false;
}

bool filters_compress(const struct filters *filters)
{
    for (size_t i = 0; i < filters->count; i++)
        if (filters->items[i].id != FILTER_SHUFFLE && filters->items[i].id != FILTER_FLETCHER32)
            return true;
    return false;
}

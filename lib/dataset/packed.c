/* Each unpack function reads what the pack function above it writes. */
#include "dataset/packed.h"

#define MOST_PACKED_ITEMS 1024 /* filters, or parameters of one: far more than HDF5 allows */

static bool unpack_flag(struct cursor *cursor)
{
    return take_number(cursor, 1) == 1;
}

static void pack_layout(struct packer *packer, const struct layout *layout)
{
    pack_shape(packer, &layout->shape);
    pack_shape(packer, &layout->chunk);
    pack_number(packer, layout->element_bytes);
    pack_number(packer, layout->filtered);
    pack_number(packer, layout->raw_edges);
    pack_number(packer, layout->fills);
}

static void unpack_layout(struct cursor *cursor, struct layout *layout)
{
    unpack_shape(cursor, &layout->shape);
    unpack_shape(cursor, &layout->chunk);
    layout->element_bytes = take_number(cursor, UINT64_MAX);
    layout->filtered = unpack_flag(cursor);
    layout->raw_edges = unpack_flag(cursor);
    layout->fills = unpack_flag(cursor);
}

static void pack_type(struct packer *packer, const struct datatype *type)
{
    pack_number(packer, type->type_class);
    pack_number(packer, type->bytes);
    pack_number(packer, type->is_signed);
    pack_number(packer, type->big_endian);
    pack_number(packer, type->variable_length);
    pack_number(packer, type->has_references);
}

static void unpack_type(struct cursor *cursor, struct datatype *type)
{
    type->type_class = (enum type_class)take_number(cursor, TYPE_UNKNOWN);
    type->bytes = take_number(cursor, UINT64_MAX);
    type->is_signed = unpack_flag(cursor);
    type->big_endian = unpack_flag(cursor);
    type->variable_length = unpack_flag(cursor);
    type->has_references = unpack_flag(cursor);
}

static void pack_filters(struct packer *packer, const struct filters *filters)
{
    pack_number(packer, filters->count);

    for (size_t i = 0; i < filters->count; i++) {
        const struct filter *filter = &filters->items[i];

        pack_number(packer, (uint64_t)filter->id);
        pack_number(packer, filter->optional);
        pack_number(packer, filter->parameter_count);
        pack_bytes(packer, filter->parameters, filter->parameter_count * sizeof(unsigned));
    }
}

static int unpack_filters(struct cursor *cursor, struct arena *arena, struct filters *filters)
{
    size_t count = take_number(cursor, MOST_PACKED_ITEMS);
    if (count == 0)
        return 0;

    struct filter *items = arena_new(arena, count, sizeof *items);
    if (!items)
        return -1;

    for (struct filter *filter = items; filter < items + count; filter++) {
        filter->id = (int)take_number(cursor, MAX_FILTER_ID);
        filter->optional = unpack_flag(cursor);
        filter->parameter_count = take_number(cursor, MOST_PACKED_ITEMS);
        filter->parameters =
            unpack_bytes(cursor, filter->parameter_count * sizeof(unsigned), arena);
    }

    *filters = (struct filters){.items = items, .count = count};
    return 0;
}

static void pack_fill(struct packer *packer, const struct fill *fill, size_t value_bytes)
{
    pack_number(packer, fill->known);
    pack_number(packer, fill->time);
    pack_number(packer, fill->kind);
    pack_number(packer, fill->allocation);

    pack_number(packer, fill->value != NULL);
    if (fill->value)
        pack_bytes(packer, fill->value, value_bytes);
}

static void unpack_fill(struct cursor *cursor, struct arena *arena, size_t value_bytes,
                        struct fill *fill)
{
    fill->known = unpack_flag(cursor);
    fill->time = (enum fill_time)take_number(cursor, UINT64_MAX);
    fill->kind = (enum fill_value)take_number(cursor, UINT64_MAX);
    fill->allocation = (enum allocation_time)take_number(cursor, UINT64_MAX);

    if (unpack_flag(cursor))
        fill->value = unpack_bytes(cursor, value_bytes, arena);
}

void dataset_pack(struct packer *packer, const struct dataset *dataset)
{
    pack_number(packer, dataset->storage);
    pack_number(packer, dataset->index);
    pack_number(packer, dataset->null_space);
    pack_shape(packer, &dataset->max_shape);

    pack_layout(packer, &dataset->layout);
    pack_type(packer, &dataset->type);
    pack_filters(packer, &dataset->filters);
    pack_fill(packer, &dataset->fill, dataset->type.bytes);
}

int dataset_unpack(struct cursor *cursor, struct arena *arena, struct dataset *dataset)
{
    *dataset = (struct dataset){0};
    dataset->storage = (enum storage)take_number(cursor, STORAGE_EXTERNAL);
    dataset->index = (enum chunk_index)take_number(cursor, INDEX_BTREE2);
    dataset->null_space = unpack_flag(cursor);
    unpack_shape(cursor, &dataset->max_shape);

    unpack_layout(cursor, &dataset->layout);
    unpack_type(cursor, &dataset->type);
    if (unpack_filters(cursor, arena, &dataset->filters))
        return -1;
    unpack_fill(cursor, arena, dataset->type.bytes, &dataset->fill);

    return cursor->bad ? fail("a dataset's description is cut short") : 0;
}

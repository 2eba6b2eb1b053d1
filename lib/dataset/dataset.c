#include "dataset/dataset.h"

const char *const storage_names[] = {"compact", "contiguous", "chunked", "virtual", "external"};

const char *const chunk_index_names[] = {"unknown", "btree1", "single", "implicit",
                                         "farray",  "earray", "btree2"};

struct dataset dataset_plain(void)
{
    struct dataset dataset = {.storage = STORAGE_CONTIGUOUS, .layout.fills = true};

    dataset_set_type(&dataset, &(struct datatype){.type_class = TYPE_INTEGER, .bytes = 1});
    return dataset;
}

void dataset_take_place(struct dataset *dataset, const struct dataset *other)
{
    dataset->file = other->file;
    dataset->path = other->path;
    dataset->name = other->name;
    dataset->framework = other->framework;
    dataset->netcdf_version = other->netcdf_version;
    dataset->has_index = other->has_index;
}

void dataset_set_type(struct dataset *dataset, const struct datatype *type)
{
    dataset->type = *type;
    dataset->layout.element_bytes = type->bytes;
}

void dataset_set_filters(struct dataset *dataset, const struct filters *filters)
{
    dataset->filters = *filters;
    dataset->layout.filtered = filters->count > 0;
}

void dataset_set_chunk(struct dataset *dataset, const struct shape *chunk)
{
    dataset->layout.chunk = *chunk;
    dataset->storage = chunk->rank ? STORAGE_CHUNKED : STORAGE_CONTIGUOUS;
}

void dataset_set_unlimited(struct dataset *dataset, unsigned axes)
{
    dataset->max_shape = dataset->layout.shape;
    for (unsigned i = 0; i < min_u64(axes, dataset->max_shape.rank); i++)
        dataset->max_shape.dim[i] = UNLIMITED;
}

bool dataset_is_unlimited(const struct dataset *dataset, unsigned axis)
{
    return axis < dataset->max_shape.rank && dataset->max_shape.dim[axis] == UNLIMITED;
}

bool dataset_is_contiguous(const struct dataset *dataset)
{
    return dataset->storage == STORAGE_CONTIGUOUS || dataset->storage == STORAGE_EXTERNAL;
}

uint64_t dataset_elements(const struct dataset *dataset)
{
    return dataset->null_space ? 0 : shape_elements(&dataset->layout.shape);
}

uint64_t dataset_signature(const struct dataset *dataset)
{
    const struct layout *layout = &dataset->layout;
    const struct datatype *type = &dataset->type;
    const uint64_t parts[] = {
        dataset->storage, layout->shape.rank, layout->element_bytes, layout->raw_edges,
        type->type_class, type->is_signed,    type->big_endian,
    };

    uint64_t hash = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        hash = mix64(hash) + parts[i];
    for (unsigned i = 0; i < layout->chunk.rank; i++)
        hash = mix64(hash) + layout->chunk.dim[i];
    for (unsigned i = 0; i < dataset->max_shape.rank; i++)
        hash = mix64(hash) + dataset->max_shape.dim[i];
    for (size_t i = 0; i < dataset->filters.count; i++)
        hash = hash_text(hash, filter_name(&dataset->filters.items[i]).text);
    return hash;
}

int dataset_imitate(const struct dataset *real, struct arena *arena, struct dataset *imitation)
{
    struct filters filters;
    if (filters_imitate(&real->filters, arena, &filters))
        return -1;

    struct datatype type = {.type_class = TYPE_OPAQUE, .bytes = real->layout.element_bytes};
    if (datatype_is_plain_number(&real->type)) {
        type = real->type;
        type.big_endian = false;
    }

    *imitation = dataset_plain();
    imitation->layout.shape = real->layout.shape;
    dataset_set_chunk(imitation, &real->layout.chunk);
    dataset_set_type(imitation, &type);
    dataset_set_filters(imitation, &filters);
    return 0;
}

static unsigned longest_axis(const struct shape *shape)
{
    unsigned longest = 0;

    for (unsigned i = 1; i < shape->rank; i++)
        if (shape->dim[i] > shape->dim[longest])
            longest = i;
    return longest;
}

struct shape dataset_default_chunk(const struct dataset *dataset)
{
    struct layout layout = dataset->layout;

    layout.chunk = layout.shape;
    while (layout_chunk_bytes(&layout) > USUAL_CACHE_BYTES && shape_elements(&layout.chunk) > 1) {
        unsigned axis = longest_axis(&layout.chunk);
        layout.chunk.dim[axis] = ceil_div(layout.chunk.dim[axis], 2);
    }
    return layout.chunk;
}

#define MOST_PACKED_ITEMS 1024 /* filters, or parameters of one: far more than HDF5 allows */

/* The members that are packed as numbers, each with the most that it may be. */
#define PACKED_NUMBERS(NUMBER)                                                                     \
    NUMBER(storage, STORAGE_EXTERNAL)                                                              \
    NUMBER(index, INDEX_BTREE2)                                                                    \
    NUMBER(null_space, 1)                                                                          \
    NUMBER(layout.element_bytes, UINT64_MAX)                                                       \
    NUMBER(layout.filtered, 1)                                                                     \
    NUMBER(layout.raw_edges, 1)                                                                    \
    NUMBER(layout.fills, 1)                                                                        \
    NUMBER(type.type_class, TYPE_UNKNOWN)                                                          \
    NUMBER(type.bytes, UINT64_MAX)                                                                 \
    NUMBER(type.is_signed, 1)                                                                      \
    NUMBER(type.big_endian, 1)                                                                     \
    NUMBER(type.variable_length, 1)                                                                \
    NUMBER(type.has_references, 1)                                                                 \
    NUMBER(fill.known, 1)                                                                          \
    NUMBER(fill.time, UINT64_MAX)                                                                  \
    NUMBER(fill.kind, UINT64_MAX)                                                                  \
    NUMBER(fill.allocation, UINT64_MAX)

#define PACK(member, most) pack_number(packer, dataset->member);
#define UNPACK(member, most)                                                                       \
    dataset->member = (__typeof__(dataset->member))take_number(cursor, most);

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
        filter->optional = take_number(cursor, 1);
        filter->parameter_count = take_number(cursor, MOST_PACKED_ITEMS);
        filter->parameters =
            unpack_bytes(cursor, filter->parameter_count * sizeof(unsigned), arena);
    }

    *filters = (struct filters){.items = items, .count = count};
    return 0;
}

void dataset_pack(struct packer *packer, const struct dataset *dataset)
{
    PACKED_NUMBERS(PACK)
    pack_shape(packer, &dataset->max_shape);
    pack_shape(packer, &dataset->layout.shape);
    pack_shape(packer, &dataset->layout.chunk);
    pack_filters(packer, &dataset->filters);

    pack_number(packer, dataset->fill.value != NULL);
    if (dataset->fill.value)
        pack_bytes(packer, dataset->fill.value, dataset->type.bytes);
}

int dataset_unpack(struct cursor *cursor, struct arena *arena, struct dataset *dataset)
{
    *dataset = (struct dataset){0};
    PACKED_NUMBERS(UNPACK)
    unpack_shape(cursor, &dataset->max_shape);
    unpack_shape(cursor, &dataset->layout.shape);
    unpack_shape(cursor, &dataset->layout.chunk);
    if (unpack_filters(cursor, arena, &dataset->filters))
        return -1;

    if (take_number(cursor, 1))
        dataset->fill.value = unpack_bytes(cursor, dataset->type.bytes, arena);
    return cursor->bad ? fail("a dataset's description is cut short") : 0;
}

int dataset_keep(const struct dataset *dataset, struct arena *arena, struct packed_dataset *kept)
{
    struct packer packer = {0};
    dataset_pack(&packer, dataset);

    packer = (struct packer){.bytes = arena_new(arena, packer.size, 1)};
    if (!packer.bytes)
        return -1;

    dataset_pack(&packer, dataset);
    *kept = (struct packed_dataset){packer.bytes, packer.size};
    return 0;
}

int dataset_recall(struct packed_dataset kept, struct arena *arena, struct dataset *dataset)
{
    struct cursor cursor = {.at = kept.bytes, .end = kept.bytes + kept.size};
    struct dataset recalled;
    if (dataset_unpack(&cursor, arena, &recalled))
        return -1;

    dataset_take_place(&recalled, dataset);
    *dataset = recalled;
    return 0;
}

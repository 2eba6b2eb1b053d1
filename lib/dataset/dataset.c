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

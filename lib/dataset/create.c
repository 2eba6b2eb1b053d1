#include "dataset/create.h"

#include "codec/coder.h"
#include "dataset/plugin_guard.h"

H5_SAME(TYPE_INTEGER, H5T_INTEGER);
H5_SAME(TYPE_FLOAT, H5T_FLOAT);
H5_SAME(TYPE_STRING, H5T_STRING);
H5_SAME(TYPE_COMPOUND, H5T_COMPOUND);
H5_SAME(TYPE_REFERENCE, H5T_REFERENCE);
H5_SAME(TYPE_VLEN, H5T_VLEN);
H5_SAME(TYPE_ARRAY, H5T_ARRAY);

H5_SAME(STORAGE_COMPACT, H5D_COMPACT);
H5_SAME(STORAGE_CONTIGUOUS, H5D_CONTIGUOUS);
H5_SAME(STORAGE_CHUNKED, H5D_CHUNKED);
H5_SAME(STORAGE_VIRTUAL, H5D_VIRTUAL);
H5_SAME(INDEX_EXTENSIBLE_ARRAY - INDEX_BTREE1, H5D_CHUNK_IDX_EARRAY);
H5_SAME(INDEX_BTREE2 - INDEX_BTREE1, H5D_CHUNK_IDX_BT2);

H5_SAME(FILL_AT_ALLOCATION, H5D_FILL_TIME_ALLOC);
H5_SAME(FILL_IF_SET, H5D_FILL_TIME_IFSET);
H5_SAME(FILL_UNDEFINED, H5D_FILL_VALUE_UNDEFINED);
H5_SAME(FILL_USER_DEFINED, H5D_FILL_VALUE_USER_DEFINED);
H5_SAME(ALLOCATE_EARLY, H5D_ALLOC_TIME_EARLY);

H5_SAME(FILTER_GZIP, H5Z_FILTER_DEFLATE);
H5_SAME(FILTER_SCALEOFFSET, H5Z_FILTER_SCALEOFFSET);
H5_SAME(MAX_FILTER_ID, H5Z_FILTER_MAX);

#define MEMORY_FILE_STEP_BYTES (2 * MIB)

static hid_t native_number(const struct datatype *type)
{
    if (type->type_class == TYPE_FLOAT)
        return type->bytes == sizeof(float) ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;

    switch (type->bytes) {
    case sizeof(int8_t):
        return type->is_signed ? H5T_NATIVE_INT8 : H5T_NATIVE_UINT8;
    case sizeof(int16_t):
        return type->is_signed ? H5T_NATIVE_INT16 : H5T_NATIVE_UINT16;
    case sizeof(int32_t):
        return type->is_signed ? H5T_NATIVE_INT32 : H5T_NATIVE_UINT32;
    default:
        return type->is_signed ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64;
    }
}

hid_t create_type(const struct datatype *type)
{
    /* Not a copy: a dataset shares a predefined type, and then no transfer has to compare them. */
    if (datatype_is_plain_number(type)) {
        hid_t native = native_number(type);
        return H5Iinc_ref(native) < 0 ? h5_fail("cannot make a datatype") : native;
    }

    hid_t id = H5Tcreate(H5T_OPAQUE, type->bytes);
    return id < 0 ? h5_fail("cannot make a datatype") : id;
}

static bool can_encode(int id)
{
    unsigned abilities;

    if (!filter_available(id) || H5Zget_filter_info(id, &abilities) < 0)
        return false;
    return abilities & H5Z_FILTER_CONFIG_ENCODE_ENABLED;
}

const struct filter *create_missing_encoder(const struct filters *filters)
{
    for (size_t i = 0; i < filters->count; i++)
        if (!can_encode(filters->items[i].id))
            return &filters->items[i];
    return NULL;
}

int create_check_filters(const struct filters *filters)
{
    const struct filter *missing = create_missing_encoder(filters);
    if (!missing)
        return 0;

    return fail("filter %s is not available; %s", filter_name(missing).text,
                filter_plugin_advice(missing->id));
}

static hid_t create_space(const struct dataset *dataset)
{
    const struct layout *layout = &dataset->layout;
    struct dims largest = h5_dims(&layout->shape);

    /* A chunk can be longer than an axis only if that axis may grow. */
    for (unsigned i = 0; i < layout->chunk.rank; i++) {
        largest.dim[i] = max_u64(largest.dim[i], layout->chunk.dim[i]);
        if (i < dataset->max_shape.rank)
            largest.dim[i] = max_u64(largest.dim[i], dataset->max_shape.dim[i]);
    }

    hid_t space =
        H5Screate_simple((int)layout->shape.rank, h5_dims(&layout->shape).dim, largest.dim);
    return space < 0 ? h5_fail("cannot describe the dataset") : space;
}

int create_set_filters(hid_t creation, const struct filters *filters, const struct layout *layout)
{
    struct filters completed;
    if (filters_complete(filters, &layout->chunk, layout->element_bytes, arena_current(),
                         &completed))
        return -1;

    for (size_t i = 0; i < filters->count; i++) {
        bool is_lent = filter_is_lent(filters->items[i].id);
        const struct filter *filter = is_lent ? &completed.items[i] : &filters->items[i];
        unsigned flags = filter->optional ? H5Z_FLAG_OPTIONAL : H5Z_FLAG_MANDATORY;
        size_t inserted =
            is_lent ? 0 : min_u64(filter->parameter_count, filter_inserted_parameters(filter->id));
        size_t count = filter->parameter_count - inserted;

        if (H5Pset_filter(creation, filter->id, flags, count,
                          count > 0 ? filter->parameters + inserted : NULL) < 0)
            return h5_fail("cannot use the filter %s", filters_text(filters));
    }
    return 0;
}

static int set_layout(hid_t creation, const struct layout *layout)
{
    const struct shape *chunk = &layout->chunk;

    if (chunk->rank && H5Pset_chunk(creation, (int)chunk->rank, h5_dims(chunk).dim) < 0)
        return h5_fail("cannot describe the dataset");
    if (!layout->fills && H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER) < 0)
        return h5_fail("cannot describe the dataset");
    if (layout->raw_edges && H5Pset_chunk_opts(creation, H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS) < 0)
        return h5_fail("cannot describe the dataset");
    return 0;
}

hid_t create_dataset(const struct dataset *dataset, hid_t file, const char *name,
                     const struct cache *cache)
{
    H5_AUTO hid_t access = h5_cache_list(cache);
    H5_AUTO hid_t space = create_space(dataset);
    H5_AUTO hid_t type = create_type(&dataset->type);
    if (access < 0 || space < 0 || type < 0)
        return -1;

    H5_AUTO hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    if (creation < 0)
        return h5_fail("cannot describe the dataset");
    if (set_layout(creation, &dataset->layout) ||
        create_set_filters(creation, &dataset->filters, &dataset->layout))
        return -1;

    hid_t id = H5Dcreate2(file, name, type, space, H5P_DEFAULT, creation, access);
    return id < 0 ? h5_fail("cannot create the scratch dataset") : id;
}

hid_t create_memory_file(void)
{
    H5_AUTO hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    if (access < 0 || H5Pset_fapl_core(access, MEMORY_FILE_STEP_BYTES, false) < 0)
        return h5_fail("cannot make a file in memory");

    /* HDF5 first tries to read a file of that name, and none can have this one. */
    hid_t file = H5Fcreate("/dev/null/samples", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    return file < 0 ? h5_fail("cannot make a file in memory") : file;
}

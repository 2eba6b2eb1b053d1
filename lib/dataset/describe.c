/* What a user's dataset is like. */
#include "dataset/input.h"

#include "app/spec.h"

#define HEAP_REFERENCE_BYTES 16 /* what a variable-length value takes in a chunk */
#define MAX_TYPE_DEPTH 64

const char *const storage_names[] = {"compact", "contiguous", "chunked", "virtual", "external"};

/* HDF5 gives a type's size in memory, which for variable-length parts is not its size in the file.
 */
static int stored_size(hid_t type, unsigned depth, uint64_t *bytes, bool *variable)
{
    H5T_class_t class = H5Tget_class(type);
    htri_t string = class == H5T_STRING ? H5Tis_variable_str(type) : 0;
    int members = class == H5T_COMPOUND ? H5Tget_nmembers(type) : class == H5T_ARRAY;
    uint64_t whole = *bytes = H5Tget_size(type);
    if (class < 0 || string < 0 || members < 0 || !whole)
        return h5_fail("cannot read a datatype");
    if (depth > MAX_TYPE_DEPTH)
        return fail("a datatype is nested more than %d deep", MAX_TYPE_DEPTH);
    if (string || class == H5T_VLEN)
        *bytes = HEAP_REFERENCE_BYTES;
    *variable |= string || class == H5T_VLEN || (class == H5T_REFERENCE && whole > sizeof(haddr_t));
    for (int i = 0; i < members; i++) {
        H5_AUTO hid_t member =
            class == H5T_ARRAY ? H5Tget_super(type) : H5Tget_member_type(type, (unsigned)i);
        uint64_t stored;
        if (member < 0 || stored_size(member, depth + 1, &stored, variable))
            return h5_fail("cannot read a datatype");
        *bytes = class == H5T_ARRAY ? whole / H5Tget_size(member) * stored
                                    : *bytes + stored - H5Tget_size(member);
    }
    return 0;
}

int input_is_variable(hid_t type)
{
    bool variable = false;
    return stored_size(type, 0, &(uint64_t){0}, &variable) ? -1 : variable;
}

static H5Z_filter_t nth_filter(hid_t creation, int n, unsigned *level, char *name, size_t name_size)
{
    return H5Pget_filter2(creation, (unsigned)n, &(unsigned){0}, &(size_t){1}, level, name_size,
                          name, NULL);
}

static int describe_chunks(hid_t dataset, hid_t creation, struct description *description)
{
    static const char *const indexes[] = {"btree1", "single", "implicit",
                                          "farray", "earray", "btree2"};
    struct layout *layout = &description->layout;
    struct dims chunk;
    H5D_chunk_index_t index;
    H5D_fill_time_t fill_time;
    H5D_fill_value_t fill_value;
    unsigned options, level = 0;
    int rank = H5Pget_chunk(creation, MAX_RANK, chunk.dim), filters = H5Pget_nfilters(creation);
    if (rank < 0 || filters < 0 || H5Pget_chunk_opts(creation, &options) < 0 ||
        H5Pget_fill_time(creation, &fill_time) < 0 ||
        H5Pfill_value_defined(creation, &fill_value) < 0 ||
        H5Dget_chunk_index_type(dataset, &index) < 0)
        return h5_fail("cannot read the chunk layout");
    layout->chunk = h5_shape(chunk.dim, rank);
    if (layout->chunk.rank != layout->shape.rank || !layout_chunk_bytes(layout))
        return fail("its chunk shape is damaged");
    layout->filtered = filters > 0;
    layout->raw_edges = options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS;
    layout->fills = fill_time == H5D_FILL_TIME_ALLOC ||
                    (fill_time == H5D_FILL_TIME_IFSET && fill_value != H5D_FILL_VALUE_UNDEFINED);
    description->index = (size_t)index < COUNT_OF(indexes) ? indexes[index] : "unknown";
    for (int i = 0; i < filters; i++) {
        H5Z_filter_t id = nth_filter(creation, i, &level, NULL, 0);
        if (id < 0)
            return h5_fail("cannot read the filters");
        description->filter =
            text_join(i ? description->filter : "", "+", h5_filter_name(id, level));
    }
    return 0;
}

int input_describe(hid_t dataset, struct description *description)
{
    struct dims dims, largest;
    H5_AUTO hid_t space = H5Dget_space(dataset);
    int rank = space < 0 ? -1 : H5Sget_simple_extent_dims(space, dims.dim, largest.dim);
    if (rank < 0)
        return h5_fail("cannot read the dataset's shape");
    *description = (struct description){.layout.shape = h5_shape(dims.dim, rank), .filter = "none"};
    description->elements = H5Sget_simple_extent_type(space) == H5S_NULL
                                ? 0
                                : shape_elements(&description->layout.shape);
    for (int i = 0; i < rank; i++)
        description->unlimited |= (uint32_t)(largest.dim[i] == H5S_UNLIMITED) << i;

    H5_AUTO hid_t type = H5Dget_type(dataset);
    if (type < 0 ||
        stored_size(type, 0, &description->layout.element_bytes, &description->variable_length))
        return h5_fail("cannot read the dataset's type");
    description->type = h5_type_name(type);

    /* Only contiguous data in this file has an offset, and asking for it is far cheaper than for
     * the list. */
    description->storage = STORAGE_CONTIGUOUS;
    haddr_t offset = H5Dget_offset(dataset);
    if (offset < (haddr_t)INT64_MAX && offset % 512 != 511)
        return 0; /* undefined plus a user block ends in 511 */
    H5_AUTO hid_t creation = H5Dget_create_plist(dataset);
    H5D_layout_t storage = creation < 0 ? H5D_LAYOUT_ERROR : H5Pget_layout(creation);
    if (storage < 0 || storage > H5D_VIRTUAL)
        return h5_fail("cannot read the dataset's layout");
    description->storage =
        H5Pget_external_count(creation) > 0 ? STORAGE_EXTERNAL : (enum storage)storage;
    return storage == H5D_CHUNKED ? describe_chunks(dataset, creation, description) : 0;
}

int input_allocation(hid_t dataset, const struct description *description,
                     struct allocation *allocation)
{
    hsize_t chunks = 0;
    *allocation = (struct allocation){.bytes = H5Dget_storage_size(dataset)};
    if (!allocation->bytes)
        return H5Eget_num(H5E_DEFAULT) ? h5_fail("cannot size the dataset") : 0;
    if (description->storage != STORAGE_CHUNKED)
        return 0;
    /* Counting is another walk of the whole index. */
    allocation->chunks = allocation->bytes / layout_chunk_bytes(&description->layout);
    if (!description->layout.filtered)
        return 0;
    H5_AUTO hid_t space = H5Dget_space(dataset);
    if (space < 0 || H5Dget_num_chunks(dataset, space, &chunks) < 0)
        return h5_fail("cannot count the chunks");
    allocation->chunks = chunks;
    return 0;
}

int input_check_filters(hid_t dataset, const char *name)
{
    H5_AUTO hid_t creation = H5Dget_create_plist(dataset);
    int filters = creation < 0 ? -1 : H5Pget_nfilters(creation);
    for (int i = 0; i < filters; i++) {
        char title[64] = "";
        H5Z_filter_t id = nth_filter(creation, i, &(unsigned){0}, title, sizeof title);
        if (id < 0)
            return h5_fail("cannot read the filters of '%s'", name);
        if (H5Zfilter_avail(id) <= 0)
            return fail(
                "'%s' needs filter %d (%s), which is not available; install its plugin and set "
                "HDF5_PLUGIN_PATH, or use --model, which reads no data",
                name, id, *title ? title : "unnamed");
    }
    return filters < 0 ? h5_fail("cannot read the filters of '%s'", name) : 0;
}

#include "dataset/inspect.h"

#include <string.h>

#define HEAP_REFERENCE_BYTES 16 /* what a variable-length value takes in a chunk */
#define ADDRESS_BYTES 8         /* a reference to an object; longer ones point into the heap */

/* One dataset's inspection, with the ids that it has open. */
struct inspection {
    const struct hdf5_calls *calls;
    unsigned parts;
    struct arena *arena;
    struct dataset *dataset;
    hid_t id, type, creation;
    hid_t given_creation; /* the caller's, which stays open; or 0 */
};

/* Closes an id, if it is open, and gives `result` back unless that fails. */
static int after_closing(const struct hdf5_calls *calls, herr_t (*close)(hid_t), hid_t id,
                         int result)
{
    if (id > 0 && close(id) < 0)
        return call_failed(calls, "cannot close an HDF5 object");
    return result;
}

static int read_extent(const struct hdf5_calls *calls, hid_t space, struct dataset *dataset)
{
    struct shape *shape = &dataset->layout.shape;
    int rank = -1;

    if (space >= 0)
        rank = calls->H5Sget_simple_extent_dims(space, shape->dim, dataset->max_shape.dim);
    if (rank < 0)
        return call_failed(calls, "cannot read the dataset's shape");

    shape->rank = (unsigned)rank;
    dataset->max_shape.rank = (unsigned)rank;
    dataset->null_space = rank == 0 && calls->H5Sget_simple_extent_type(space) == ABI_SPACE_NULL;
    return 0;
}

int inspect_extent(const struct hdf5_calls *calls, hid_t id, struct dataset *dataset)
{
    hid_t space = calls->H5Dget_space(id);

    return after_closing(calls, calls->H5Sclose, space, read_extent(calls, space, dataset));
}

static int read_type(const struct hdf5_calls *calls, hid_t id, unsigned depth,
                     struct datatype *type, uint64_t *stored_bytes);

/* Takes in what an array's base type or a compound's member means for the whole, and closes it. */
static int read_member(const struct hdf5_calls *calls, hid_t id, unsigned depth,
                       struct datatype *whole, uint64_t *stored_bytes)
{
    if (id < 0)
        return call_failed(calls, "cannot read a datatype");

    struct datatype member = {.bytes = 1};
    uint64_t member_stored_bytes = 0;
    int result = read_type(calls, id, depth, &member, &member_stored_bytes);
    if (result)
        return after_closing(calls, calls->H5Tclose, id, result);

    whole->variable_length |= member.variable_length;
    whole->has_references |= member.has_references;
    if (whole->type_class == TYPE_ARRAY)
        *stored_bytes = whole->bytes / member.bytes * member_stored_bytes;
    else
        *stored_bytes = *stored_bytes - member.bytes + member_stored_bytes;
    return after_closing(calls, calls->H5Tclose, id, 0);
}

static int read_compound(const struct hdf5_calls *calls, hid_t id, unsigned depth,
                         struct datatype *type, uint64_t *stored_bytes)
{
    int members = calls->H5Tget_nmembers(id);
    if (members < 0)
        return call_failed(calls, "cannot read a datatype");

    for (unsigned i = 0; i < (unsigned)members; i++)
        if (read_member(calls, calls->H5Tget_member_type(id, i), depth + 1, type, stored_bytes))
            return -1;
    return 0;
}

static int read_string(const struct hdf5_calls *calls, hid_t id, struct datatype *type,
                       uint64_t *stored_bytes)
{
    int variable = calls->H5Tis_variable_str(id);
    if (variable < 0)
        return call_failed(calls, "cannot read a datatype");

    type->variable_length = variable > 0;
    if (type->variable_length)
        *stored_bytes = HEAP_REFERENCE_BYTES;
    return 0;
}

static void read_number(const struct hdf5_calls *calls, hid_t id, struct datatype *type)
{
    type->big_endian = type->bytes > 1 && calls->H5Tget_order(id) == ABI_ORDER_BIG_ENDIAN;
    type->is_signed = type->type_class == TYPE_INTEGER && calls->H5Tget_sign(id) != ABI_SIGN_NONE;
}

/* HDF5 gives a type's size in memory. For variable-length parts that is not its size in the file.
 */
static int read_type(const struct hdf5_calls *calls, hid_t id, unsigned depth,
                     struct datatype *type, uint64_t *stored_bytes)
{
    int type_class = calls->H5Tget_class(id);
    size_t bytes = type_class < 0 ? 0 : calls->H5Tget_size(id);
    if (!bytes)
        return call_failed(calls, "cannot read a datatype");
    if (depth > MAX_TYPE_DEPTH)
        return fail("a datatype is nested more than %d deep", MAX_TYPE_DEPTH);

    *stored_bytes = bytes;
    *type = (struct datatype){
        .type_class = type_class < TYPE_UNKNOWN ? (enum type_class)type_class : TYPE_UNKNOWN,
        .bytes = bytes,
    };

    switch (type->type_class) {
    case TYPE_INTEGER:
    case TYPE_FLOAT:
        read_number(calls, id, type);
        return 0;
    case TYPE_STRING:
        return read_string(calls, id, type, stored_bytes);
    case TYPE_VLEN:
        type->variable_length = true;
        *stored_bytes = HEAP_REFERENCE_BYTES;
        return 0;
    case TYPE_REFERENCE:
        type->has_references = true;
        type->variable_length = bytes > ADDRESS_BYTES;
        return 0;
    case TYPE_ARRAY:
        return read_member(calls, calls->H5Tget_super(id), depth + 1, type, stored_bytes);
    case TYPE_COMPOUND:
        return read_compound(calls, id, depth, type, stored_bytes);
    default:
        return 0;
    }
}

int inspect_type(const struct hdf5_calls *calls, hid_t id, struct datatype *type,
                 uint64_t *stored_bytes)
{
    return read_type(calls, id, 0, type, stored_bytes);
}

static int read_filter(const struct inspection *inspection, unsigned place, struct filter *filter)
{
    unsigned parameters[MAX_FILTER_PARAMETERS];
    size_t count = COUNT_OF(parameters);
    unsigned flags;

    filter->id = inspection->calls->H5Pget_filter2(inspection->creation, place, &flags, &count,
                                                   parameters, 0, NULL, NULL);
    if (filter->id < 0)
        return call_failed(inspection->calls, "cannot read the filters");

    count = min_u64(count, COUNT_OF(parameters));
    unsigned *kept = arena_new(inspection->arena, count, sizeof *kept);
    if (!kept)
        return -1;

    filter->optional = flags & ABI_FILTER_OPTIONAL;
    filter->parameter_count = count;
    filter->parameters = memcpy(kept, parameters, count * sizeof *kept);
    return 0;
}

static int read_filters(const struct inspection *inspection)
{
    int count = inspection->calls->H5Pget_nfilters(inspection->creation);
    if (count <= 0)
        return count < 0 ? call_failed(inspection->calls, "cannot read the chunk layout") : 0;

    struct filter *items = arena_new(inspection->arena, (size_t)count, sizeof *items);
    if (!items)
        return -1;

    for (unsigned i = 0; i < (unsigned)count; i++)
        if (read_filter(inspection, i, &items[i]))
            return -1;
    dataset_set_filters(inspection->dataset, &(struct filters){items, (size_t)count});
    return 0;
}

static int read_index(const struct inspection *inspection)
{
    int index;
    if (inspection->calls->H5Dget_chunk_index_type(inspection->id, &index) < 0)
        return call_failed(inspection->calls, "cannot read the chunk layout");

    if (index >= 0 && INDEX_BTREE1 + index <= INDEX_BTREE2)
        inspection->dataset->index = (enum chunk_index)(INDEX_BTREE1 + index);
    return 0;
}

static int read_chunks(const struct inspection *inspection)
{
    const struct hdf5_calls *calls = inspection->calls;
    struct layout *layout = &inspection->dataset->layout;
    struct shape chunk = {0};
    unsigned options;

    int rank = calls->H5Pget_chunk(inspection->creation, MAX_RANK, chunk.dim);
    if (rank < 0 || calls->H5Pget_chunk_opts(inspection->creation, &options) < 0)
        return call_failed(calls, "cannot read the chunk layout");

    chunk.rank = (unsigned)rank;
    if (chunk.rank != layout->shape.rank || !shape_elements(&chunk))
        return fail("its chunk shape is damaged");

    layout->chunk = chunk;
    layout->raw_edges = options & ABI_DONT_FILTER_PARTIAL_CHUNKS;
    if ((inspection->parts & INSPECT_INDEX) && read_index(inspection))
        return -1;
    return read_filters(inspection);
}

static int read_fill_settings(const struct inspection *inspection)
{
    const struct hdf5_calls *calls = inspection->calls;
    struct fill *fill = &inspection->dataset->fill;
    int time, kind, allocation;

    if (calls->H5Pget_fill_time(inspection->creation, &time) < 0)
        return call_failed(calls, "cannot read the fill time");
    if (calls->H5Pfill_value_defined(inspection->creation, &kind) < 0)
        return call_failed(calls, "cannot read the fill value");
    if (calls->H5Pget_alloc_time(inspection->creation, &allocation) < 0)
        return call_failed(calls, "cannot read the allocation time");

    *fill = (struct fill){
        .known = true,
        .time = (enum fill_time)time,
        .kind = (enum fill_value)kind,
        .allocation = (enum allocation_time)allocation,
    };
    inspection->dataset->layout.fills = fill->time == FILL_AT_ALLOCATION ||
                                        (fill->time == FILL_IF_SET && fill->kind != FILL_UNDEFINED);
    return 0;
}

static int read_fill_value(const struct inspection *inspection)
{
    struct dataset *dataset = inspection->dataset;
    const struct datatype *type = &dataset->type;
    if (dataset->fill.kind != FILL_USER_DEFINED || datatype_holds_addresses(type))
        return 0;

    void *value = arena_new(inspection->arena, type->bytes, 1);
    if (!value)
        return -1;
    if (inspection->calls->H5Pget_fill_value(inspection->creation, inspection->type, value) < 0)
        return call_failed(inspection->calls, "cannot read the fill value");

    dataset->fill.value = value;
    return 0;
}

bool inspect_has_offset(const struct hdf5_calls *calls, hid_t id)
{
    uint64_t offset = calls->H5Dget_offset(id);

    /* HDF5 adds the user block's size even to "undefined", which is -1. */
    return offset < INT64_MAX && (offset + 1) % LEAST_USER_BLOCK_BYTES != 0;
}

/* Each mapping of a virtual dataset holds a copy of its dataspace. */
static int read_extent_of(const struct inspection *inspection, enum storage storage)
{
    const struct hdf5_calls *calls = inspection->calls;
    bool from_mapping = storage == STORAGE_VIRTUAL && (inspection->parts & INSPECT_LEAVING_EXTENT);

    size_t mappings = 0;
    if (from_mapping && calls->H5Pget_virtual_count(inspection->creation, &mappings) < 0)
        return call_failed(calls, "cannot read the dataset's layout");
    if (mappings == 0)
        return inspect_extent(calls, inspection->id, inspection->dataset);

    hid_t space = calls->H5Pget_virtual_vspace(inspection->creation, 0);
    return after_closing(calls, calls->H5Sclose, space,
                         read_extent(calls, space, inspection->dataset));
}

/* HDF5 completes the list that a dataset was created with, but not for contiguous data. Its own
 * list is a copy, which takes as long to make and close as all the other questions together. */
static hid_t open_creation_list(const struct inspection *inspection)
{
    const struct hdf5_calls *calls = inspection->calls;
    hid_t given = inspection->given_creation;

    if (given > 0 && calls->H5Pget_layout(given) == STORAGE_CONTIGUOUS)
        return given;
    return calls->H5Dget_create_plist(inspection->id);
}

static int read_storage(struct inspection *inspection)
{
    const struct hdf5_calls *calls = inspection->calls;
    bool wants_fill = inspection->parts & INSPECT_FILL_VALUE;
    if (!wants_fill && inspect_has_offset(calls, inspection->id))
        return read_extent_of(inspection, STORAGE_CONTIGUOUS);

    inspection->creation = open_creation_list(inspection);
    int storage = inspection->creation < 0 ? -1 : calls->H5Pget_layout(inspection->creation);
    if (storage < 0 || storage > STORAGE_VIRTUAL)
        return call_failed(calls, "cannot read the dataset's layout");
    if (read_extent_of(inspection, (enum storage)storage))
        return -1;
    if (storage == STORAGE_CHUNKED && read_chunks(inspection))
        return -1;

    bool external = calls->H5Pget_external_count(inspection->creation) > 0;
    inspection->dataset->storage = external ? STORAGE_EXTERNAL : (enum storage)storage;
    return read_fill_settings(inspection);
}

static int read_all(struct inspection *inspection)
{
    const struct hdf5_calls *calls = inspection->calls;
    struct dataset *dataset = inspection->dataset;

    if (read_storage(inspection))
        return -1;

    inspection->type = calls->H5Dget_type(inspection->id);
    if (inspection->type < 0)
        return call_failed(calls, "cannot read the dataset's type");
    if (inspect_type(calls, inspection->type, &dataset->type, &dataset->layout.element_bytes))
        return -1;

    return inspection->parts & INSPECT_FILL_VALUE ? read_fill_value(inspection) : 0;
}

int inspect_new_dataset(const struct hdf5_calls *calls, hid_t id, hid_t creation, unsigned parts,
                        struct arena *arena, struct dataset *dataset)
{
    struct dataset found = dataset_plain();
    dataset_take_place(&found, dataset);

    struct inspection inspection = {
        .calls = calls,
        .parts = parts,
        .arena = arena,
        .dataset = &found,
        .id = id,
        .given_creation = creation,
    };
    int result = read_all(&inspection);
    *dataset = found;

    result = after_closing(calls, calls->H5Tclose, inspection.type, result);
    if (inspection.creation == creation)
        return result;
    return after_closing(calls, calls->H5Pclose, inspection.creation, result);
}

int inspect_dataset(const struct hdf5_calls *calls, hid_t id, unsigned parts, struct arena *arena,
                    struct dataset *dataset)
{
    return inspect_new_dataset(calls, id, ABI_DEFAULT_LIST, parts, arena, dataset);
}

static int read_cache(const struct hdf5_calls *calls, hid_t access, struct cache *cache)
{
    size_t slots, bytes;
    double w0;

    if (access < 0 || calls->H5Pget_chunk_cache(access, &slots, &bytes, &w0) < 0)
        return call_failed(calls, "cannot read the dataset's chunk cache");

    *cache = (struct cache){
        .bytes = min_u64(bytes, MAX_SIZE), .slots = min_u64(slots, MAX_SLOTS), .w0 = w0};
    return 0;
}

int inspect_cache(const struct hdf5_calls *calls, hid_t id, struct cache *cache)
{
    hid_t access = calls->H5Dget_access_plist(id);

    return after_closing(calls, calls->H5Pclose, access, read_cache(calls, access, cache));
}

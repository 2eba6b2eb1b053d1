#include "app/spec.h"

#include "app/values.h"

#include <ctype.h>
#include <string.h>

#define TYPES 10
/* Ours, then NumPy's in the same order. */
static const char *const type_names[] = {
    "u8",       "u16",     "u32",    "u64",    "i8",     "i16",       "i32",   "i64",   "f32",
    "f64",      "uint8",   "uint16", "uint32", "uint64", "int8",      "int16", "int32", "int64",
    "float32",  "float64", "ubyte",  "ushort", "uintc",  "ulonglong", "byte",  "short", "intc",
    "longlong", "single",  "double", "u1",     "u2",     "u4",        "uint",  "i1",    "i2",
    "i4",       "int",     "f4",     "f8",     NULL};
static const uint64_t type_bytes[TYPES] = {1, 2, 4, 8, 1, 2, 4, 8, 4, 8};
/* The place of a name is HDF5's number for the filter. */
static const char *const filter_names[] = {"none", "gzip", "shuffle",     "fletcher32",
                                           "szip", "nbit", "scaleoffset", NULL};

static int parse_filter(const char *text, struct filter *filter)
{
    char name[MAX_ITEM];
    const char *level = text;
    uint64_t number = 4; /* h5py's gzip level */
    next_item(&level, ":=", name);
    int id = find_name(name, (const char *const[]){"deflate", "zlib", NULL}) < 0
                 ? find_name(name, filter_names)
                 : H5Z_FILTER_DEFLATE;
    if (isdigit((unsigned char)*name) && !level) {
        if (parse_count("--filter", name, 1, H5Z_FILTER_MAX, &number))
            return -1;
        *filter = (struct filter){(H5Z_filter_t)number, 4};
        return 0;
    }
    if (id < 0 || id > H5Z_FILTER_SZIP || (level && id != H5Z_FILTER_DEFLATE))
        return fail_usage("--filter: '%s' is not " SPEC_FILTER_HELP "; for example shuffle+gzip:4",
                          text);
    if (level && parse_count("--filter gzip level", level, 0, 9, &number))
        return -1;
    *filter = (struct filter){id, (unsigned)number};
    return 0;
}

static int parse_filters(const char *list, struct spec *spec)
{
    char item[MAX_ITEM];
    for (spec->filter_count = 0; list;) {
        if (spec->filter_count == MAX_FILTERS)
            return fail_usage("--filter: at most %d filters can be joined", MAX_FILTERS);
        next_item(&list, "+", item);
        if (parse_filter(item, &spec->filters[spec->filter_count]))
            return -1;
        spec->filter_count += spec->filters[spec->filter_count].id != H5Z_FILTER_NONE;
    }
    return 0;
}

int spec_parse(struct spec *spec, int key, const char *value)
{
    if (key == SPEC_SHAPE)
        return parse_shape("--shape", value, false, &spec->shape);
    if (key == SPEC_CHUNK)
        return parse_shape("--chunk", value, false, &spec->chunk);
    if (key == SPEC_FILTER)
        return parse_filters(value, spec);
    int found = find_name(value, type_names);
    if (!strcasecmp(value, "float"))
        return fail_usage("--type: 'float' is f32 in C and f64 in NumPy; give one of those");
    if (found < 0)
        return fail_usage("--type: '%s' is not " SPEC_TYPE_HELP "; for example f32 or float32",
                          value);
    spec->type = (unsigned)found % TYPES;
    spec->typed = true;
    return 0;
}

void spec_imitate(struct spec *spec, const char *type, uint64_t element_bytes, const char *filter)
{
    int found = find_name(type + (*type == '>'), type_names);
    if (found >= 0 && found < TYPES && type_bytes[found] == element_bytes) {
        spec->type = (unsigned)found;
    } else {
        spec->opaque_bytes = element_bytes;
        spec->opaque_type =
            H5Tcreate(H5T_OPAQUE, element_bytes); /* a failure shows where it is used */
    }
    if (error_status() || !parse_filters(filter, spec))
        return;
    spec->filter_count = 0;
    error_clear();
}

int spec_check(const struct spec *spec)
{
    struct layout layout = spec_layout(spec);
    if (layout_bytes(&layout) > MAX_SIZE)
        return fail_usage("--shape: %s of %s is over the limit of 1 EiB",
                          label_shape(&spec->shape, "x").text, spec_type_name(spec));
    if (!spec->chunk.rank)
        return spec->filter_count
                   ? fail_usage("--filter needs --chunk: only chunks can be filtered")
                   : 0;
    if (spec->chunk.rank != spec->shape.rank)
        return fail_usage("--chunk: %s has %u axes, but the dataset (%s) has %u",
                          label_shape(&spec->chunk, "x").text, spec->chunk.rank,
                          label_shape(&spec->shape, "x").text, spec->shape.rank);
    if (layout_chunk_bytes(&layout) > MAX_CHUNK_BYTES)
        return fail_usage("--chunk: %s is %s, but a chunk must be under 4 GiB",
                          label_shape(&spec->chunk, "x").text,
                          label_bytes((double)layout_chunk_bytes(&layout)).text);
    return 0;
}

int spec_check_filters(const struct spec *spec)
{
    for (size_t i = 0; i < spec->filter_count; i++) {
        const struct filter *filter = &spec->filters[i];
        unsigned abilities;
        if (H5Zfilter_avail(filter->id) <= 0 || H5Zget_filter_info(filter->id, &abilities) < 0 ||
            !(abilities & H5Z_FILTER_CONFIG_ENCODE_ENABLED))
            return fail("filter %s is not available; install its plugin and set HDF5_PLUGIN_PATH",
                        h5_filter_name(filter->id, filter->level));
    }
    return 0;
}

hid_t spec_type(const struct spec *spec)
{
    const hid_t types[TYPES] = {H5T_NATIVE_UINT8,  H5T_NATIVE_UINT16, H5T_NATIVE_UINT32,
                                H5T_NATIVE_UINT64, H5T_NATIVE_INT8,   H5T_NATIVE_INT16,
                                H5T_NATIVE_INT32,  H5T_NATIVE_INT64,  H5T_NATIVE_FLOAT,
                                H5T_NATIVE_DOUBLE};
    return spec->opaque_bytes ? spec->opaque_type : types[spec->type];
}

const char *spec_type_name(const struct spec *spec)
{
    return spec->opaque_bytes ? "opaque" : type_names[spec->type];
}

const char *h5_type_name(hid_t type)
{
    static const char *const classes[] = {"integer",  "float",  "time",     "string",
                                          "bitfield", "opaque", "compound", "reference",
                                          "enum",     "vlen",   "array",    "complex"};
    H5T_class_t class = H5Tget_class(type);
    if (class != H5T_INTEGER && class != H5T_FLOAT)
        return (size_t) class < COUNT_OF(classes) ? classes[class] : "unknown";
    size_t bytes = H5Tget_size(type);
    return text_format("%s%c%zu", bytes > 1 && H5Tget_order(type) == H5T_ORDER_BE ? ">" : "",
                       class == H5T_FLOAT                  ? 'f'
                       : H5Tget_sign(type) == H5T_SGN_NONE ? 'u'
                                                           : 'i',
                       8 * bytes);
}

const char *h5_filter_name(H5Z_filter_t id, unsigned level)
{
    if (id == H5Z_FILTER_DEFLATE)
        return text_format("gzip:%u", level);
    return id >= 0 && id <= H5Z_FILTER_SCALEOFFSET ? filter_names[id] : text_format("%d", id);
}

const char *spec_filter_text(const struct spec *spec)
{
    const char *text = "";
    for (size_t i = 0; i < spec->filter_count; i++)
        text = text_join(text, "+", h5_filter_name(spec->filters[i].id, spec->filters[i].level));
    return *text ? text : "none";
}

struct layout spec_layout(const struct spec *spec)
{
    return (struct layout){spec->shape,
                           spec->chunk,
                           spec->opaque_bytes ? spec->opaque_bytes : type_bytes[spec->type],
                           .filtered = spec->filter_count > 0,
                           .raw_edges = spec->raw_edges,
                           .fills = !spec->never_fills};
}

void spec_describe(const struct spec *spec, json_t *parameters)
{
    put_shape(parameters, KEY_shape, &spec->shape);
    put_shape(parameters, KEY_chunk, &spec->chunk);
    put_text(parameters, KEY_type, spec_type_name(spec));
    put_text(parameters, KEY_filter, spec_filter_text(spec));
}

const char *spec_phrase(const json_t *parameters)
{
    struct shape shape = get_shape(parameters, KEY_shape), chunk = get_shape(parameters, KEY_chunk);
    const char *filter = get_text(parameters, KEY_filter);
    const char *phrase =
        text_join(label_shape(&shape, "x").text, " ", get_text(parameters, KEY_type));
    if (chunk.rank)
        phrase = text_format(chunk.rank > 1 ? "%s in %s chunks" : "%s in chunks of %s", phrase,
                             label_shape(&chunk, "x").text);
    return text_safe(*filter && strcmp(filter, "none") != 0 ? text_join(phrase, ", ", filter)
                                                            : phrase);
}

static herr_t set_filter(hid_t creation, const struct filter *filter)
{
    switch (filter->id) {
    case H5Z_FILTER_DEFLATE:
        return H5Pset_deflate(creation, filter->level);
    case H5Z_FILTER_SHUFFLE:
        return H5Pset_shuffle(creation);
    case H5Z_FILTER_FLETCHER32:
        return H5Pset_fletcher32(creation);
    case H5Z_FILTER_SZIP:
        return H5Pset_szip(creation, H5_SZIP_NN_OPTION_MASK, 8);
    default:
        return H5Pset_filter(creation, filter->id, H5Z_FLAG_OPTIONAL, 0, NULL);
    }
}

hid_t spec_create(const struct spec *spec, hid_t file, const char *name, const struct cache *cache)
{
    struct dims largest = h5_dims(&spec->shape);
    /* A chunk can be longer than an axis only if that axis may grow. */
    for (unsigned i = 0; i < spec->chunk.rank; i++)
        largest.dim[i] = (spec->unlimited >> i) & 1 ? H5S_UNLIMITED
                                                    : max_u64(largest.dim[i], spec->chunk.dim[i]);
    H5_AUTO hid_t access = h5_cache_list(cache), creation = H5Pcreate(H5P_DATASET_CREATE);
    H5_AUTO hid_t space =
        H5Screate_simple((int)spec->shape.rank, h5_dims(&spec->shape).dim, largest.dim);
    if (access < 0 || creation < 0 || space < 0 ||
        (spec->chunk.rank &&
         H5Pset_chunk(creation, (int)spec->chunk.rank, h5_dims(&spec->chunk).dim) < 0))
        return h5_fail("cannot describe the dataset");
    for (size_t i = 0; i < spec->filter_count; i++)
        if (set_filter(creation, &spec->filters[i]) < 0)
            return h5_fail("cannot use the filter %s", spec_filter_text(spec));
    if ((spec->never_fills && H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER) < 0) ||
        (spec->raw_edges && H5Pset_chunk_opts(creation, H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS) < 0))
        return h5_fail("cannot describe the dataset");
    hid_t dataset = H5Dcreate2(file, name, spec_type(spec), space, H5P_DEFAULT, creation, access);
    return dataset < 0 ? h5_fail("cannot create the scratch dataset") : dataset;
}

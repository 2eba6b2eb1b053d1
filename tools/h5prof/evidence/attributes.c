#include "h5prof/evidence/internal.h"

#include "dataset/inspect.h"

int attributes_recode_values(hid_t dataset)
{
    static const char *const names[] = {
        "scale_factor", "add_offset", "missing_value",
        "valid_range",  "valid_min",  "valid_max",
        "_Unsigned",    "_Encoding",  "least_significant_digit",
    };

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        htri_t exists = H5Aexists(dataset, names[i]);
        if (exists != 0)
            return exists > 0 ? 1 : h5_fail("cannot look for the attribute %s", names[i]);
    }
    return 0;
}

static int hash_strings(char **strings, size_t count, uint64_t *hash)
{
    int result = 0;

    for (size_t i = 0; i < count; i++) {
        *hash = hash_text(mix64(*hash), strings[i] ? strings[i] : "");
        if (H5free_memory(strings[i]) < 0)
            result = h5_fail("cannot free an attribute's text");
    }
    return result;
}

static herr_t hash_attribute(hid_t dataset, const char *name, const H5A_info_t *info, void *context)
{
    ARENA_SCOPE;
    uint64_t *hash = context;
    (void)info;

    H5_AUTO hid_t id = H5Aopen(dataset, name, H5P_DEFAULT);
    H5_AUTO hid_t type_id = id < 0 ? H5I_INVALID_HID : H5Aget_type(id);
    H5_AUTO hid_t space = type_id < 0 ? H5I_INVALID_HID : H5Aget_space(id);
    hssize_t count = space < 0 ? -1 : H5Sget_simple_extent_npoints(space);
    if (count < 0)
        return h5_fail("cannot open the attribute %s", name);

    struct datatype type;
    uint64_t stored_bytes;
    if (inspect_type(&linked_hdf5, type_id, &type, &stored_bytes))
        return -1;

    *hash = hash_text(hash_text(mix64(*hash), name), datatype_name(&type).text);
    if (count == 0 || (!datatype_is_number(&type) && type.type_class != TYPE_STRING))
        return 0;

    void *values = arena_new(arena_current(), (size_t)count, type.bytes);
    if (!values)
        return -1;
    if (H5Aread(id, type_id, values) < 0)
        return h5_fail("cannot read the attribute %s", name);
    if (type.variable_length)
        return hash_strings(values, (size_t)count, hash);

    for (size_t i = 0; i < (size_t)count * type.bytes; i++)
        *hash = mix64(*hash) + ((const uint8_t *)values)[i];
    return 0;
}

int attributes_hash(hid_t dataset, uint64_t *hash)
{
    *hash = 0;
    if (H5Aiterate2(dataset, H5_INDEX_NAME, H5_ITER_INC, NULL, hash_attribute, hash) < 0)
        return h5_fail("cannot list the attributes");
    return 0;
}

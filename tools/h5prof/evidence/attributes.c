#include "h5prof/evidence/internal.h"

#include "base/paths.h"
#include "base/text.h"
#include "dataset/inspect.h"

#include <string.h>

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

/* Of the first scale that is attached to an axis. */
static const char *scale_name(hid_t dataset, const hvl_t *scales)
{
    char name[PATH_MAX];
    H5_AUTO hid_t scale = scales->len ? H5Rdereference2(dataset, H5P_DEFAULT, H5R_OBJECT, scales->p)
                                      : H5I_INVALID_HID;

    return scale >= 0 && H5Iget_name(scale, name, sizeof name) > 0
               ? text_format("%s", path_name(name))
               : NULL;
}

/* A coordinate is its own axis. */
const char *attributes_axes(hid_t id, const struct dataset *dataset)
{
    unsigned rank = dataset->layout.shape.rank;
    if (H5Aexists(id, "DIMENSION_LIST") <= 0)
        return rank == 1 && H5Aexists(id, "CLASS") > 0 ? path_name(dataset->name) : NULL;

    hvl_t scales[MAX_RANK] = {0};
    H5_AUTO hid_t list = H5Aopen(id, "DIMENSION_LIST", H5P_DEFAULT);
    H5_AUTO hid_t space = list < 0 ? H5I_INVALID_HID : H5Aget_space(list);
    H5_AUTO hid_t type = H5Tvlen_create(H5T_STD_REF_OBJ);
    if (space < 0 || type < 0 || H5Sget_simple_extent_npoints(space) != rank ||
        H5Aread(list, type, scales) < 0)
        return NULL;

    const char *names = "";
    for (unsigned i = 0; i < rank; i++) {
        const char *name = names ? scale_name(id, &scales[i]) : NULL;
        names = H5free_memory(scales[i].p) >= 0 && name ? text_join(names, "/", name) : NULL;
    }
    return names;
}

/* An index of several levels is kept as a pickled list of their columns. Otherwise that is 1. */
const char *attributes_columns(hid_t id, const struct dataset *table)
{
    const char *group =
        text_format("%.*s", (int)(path_name(table->name) - table->name), table->name);
    if (table->type.type_class != TYPE_COMPOUND ||
        H5Aexists_by_name(id, group, "levels", H5P_DEFAULT) <= 0)
        return NULL;

    H5_AUTO hid_t levels = H5Aopen_by_name(id, group, "levels", H5P_DEFAULT, H5P_DEFAULT);
    H5_AUTO hid_t levels_type = levels < 0 ? H5I_INVALID_HID : H5Aget_type(levels);
    H5_AUTO hid_t type = H5Dget_type(id);
    if (levels_type < 0 || type < 0 || H5Tget_class(levels_type) != H5T_INTEGER)
        return NULL;

    const char *names = "/";
    for (int i = 0; names && i < H5Tget_nmembers(type); i++) {
        char *name = H5Tget_member_name(type, (unsigned)i);
        names = name ? text_format("%s%s/", names, name) : NULL;
        if (name && H5free_memory(name) < 0)
            return NULL;
    }
    return names;
}

const char *attributes_convention(hid_t file, const char *name)
{
    static const char *const marks[][2] = {
        {"NX_class", "NeXus"},          {"neurodata_type", "NWB"}, {"encoding-type", "AnnData"},
        {"MATLAB_class", "MATLAB"},     {"openPMD", "openPMD"},    {"Conventions", "netCDF"},
        {"CGNSLibraryVersion", "CGNS"},
    };

    for (size_t length = strlen(name); length > 0; length--) {
        const char *object = text_format("%.*s", (int)length, name);
        for (size_t i = 0; i < COUNT_OF(marks) && (length == 1 || strchr("/", name[length])); i++)
            if (H5Aexists_by_name(file, object, marks[i][0], H5P_DEFAULT) > 0)
                return marks[i][1];
    }
    return NULL;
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

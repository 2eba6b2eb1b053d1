#include "attributes.h"

#include "contents/held_values.h"
#include "hdf5/objects.h"

#include <string.h>

static int write_attribute(struct copy *copy, hid_t object, const char *name,
                           const struct held_values *original)
{
    H5_AUTO hid_t type = copy_type(copy, original->type);
    if (type < 0 ||
        elements_map_references(copy, original->plan, original->elements, original->count))
        return -1;

    H5_AUTO hid_t creation = H5Aget_create_plist(original->attribute);
    H5_AUTO hid_t memory_type = H5Tcopy(original->type);
    if (creation < 0 || memory_type < 0)
        return h5_fail("cannot read it");

    H5_AUTO hid_t id = H5Acreate2(object, name, type, original->space, creation, H5P_DEFAULT);
    if (id < 0 || (original->count > 0 && H5Awrite(id, memory_type, original->elements) < 0))
        return h5_fail("cannot write its copy");
    return h5_close(&id);
}

static int copy_attribute(struct copy *copy, hid_t original, hid_t copied, const char *name)
{
    ARENA_SCOPE;
    struct held_values attribute = {0};

    int result = attribute_read(original, name, &attribute);
    if (result == 0)
        result = write_attribute(copy, copied, name, &attribute);
    return held_values_close(&attribute) || result ? attribute_blame(name) : 0;
}

static int copy_listed(struct copy *copy, size_t object, hid_t original, const struct names *names)
{
    if (names->count == 0)
        return 0;

    H5_AUTO hid_t copied = h5_open_address(copy->file, copy_address(copy, object));
    if (copied < 0)
        return h5_fail("cannot open its copy");

    for (size_t i = 0; i < names->count; i++)
        if (copy_attribute(copy, original, copied, names->texts[i]))
            return -1;
    return h5_close(&copied);
}

int attributes_copy(struct copy *copy, size_t object)
{
    struct attribute_names list = {0};
    H5_AUTO hid_t original = inventory_open(&copy->survey->inventory, object);

    int result = original < 0 ? -1 : attribute_names_list(original, &list);
    if (result == 0)
        result = copy_listed(copy, object, original, &list.names);
    names_free(&list.names);
    return result;
}

int types_equal(struct comparison *comparison, hid_t original, hid_t copied)
{
    htri_t equal = H5Tequal(original, copied);
    htri_t is_committed = H5Tcommitted(original);
    if (equal < 0 || is_committed < 0)
        return h5_fail("cannot compare types");
    if (!equal || is_committed != H5Tcommitted(copied))
        return 0;
    if (!is_committed)
        return 1;

    uint64_t original_address, copied_address;
    if (h5_object_address(original, &original_address) ||
        h5_object_address(copied, &copied_address))
        return -1;
    return comparison_pair(comparison, original_address, copied_address);
}

static bool extents_equal(hid_t a, hid_t b)
{
    struct dims of_a = {{0}};
    struct dims of_b = {{0}};

    return H5Sget_simple_extent_type(a) == H5Sget_simple_extent_type(b) &&
           H5Sget_simple_extent_dims(a, of_a.dim, NULL) ==
               H5Sget_simple_extent_dims(b, of_b.dim, NULL) &&
           memcmp(&of_a, &of_b, sizeof of_a) == 0;
}

static int compare_read(struct comparison *comparison, const struct held_values *original,
                        const struct held_values *copied)
{
    int equal = types_equal(comparison, original->type, copied->type);
    if (equal <= 0)
        return equal < 0 ? -1 : differs_in("type");
    if (!extents_equal(original->space, copied->space))
        return differs_in("shape");

    equal = elements_equal(comparison, original->plan, original->elements, copied->elements,
                           copied->count);
    return equal > 0 ? 0 : differs_in("values");
}

static int compare_attribute(struct comparison *comparison, hid_t original, hid_t copied,
                             const char *name)
{
    ARENA_SCOPE;
    struct held_values of_original = {0};
    struct held_values of_copied = {0};

    int result = -1;
    if (attribute_read(original, name, &of_original) == 0 &&
        attribute_read(copied, name, &of_copied) == 0)
        result = compare_read(comparison, &of_original, &of_copied);

    result |= held_values_close(&of_original);
    result |= held_values_close(&of_copied);
    return result ? attribute_blame(name) : 0;
}

static bool lists_equal(const struct attribute_names *a, const struct attribute_names *b)
{
    if (a->names.count != b->names.count || a->has_order != b->has_order)
        return false;

    for (size_t i = 0; a->has_order && i < a->names.count; i++)
        if (strcmp(a->names.texts[i], b->names.texts[i]) != 0)
            return false;
    return true;
}

int attributes_compare(struct comparison *comparison, hid_t original, hid_t copied)
{
    struct attribute_names of_original = {0};
    struct attribute_names of_copied = {0};

    int result =
        attribute_names_list(original, &of_original) || attribute_names_list(copied, &of_copied)
            ? -1
            : 0;
    if (result == 0 && !lists_equal(&of_original, &of_copied))
        result = differs_in("list of attributes");

    for (size_t i = 0; i < of_original.names.count && result == 0; i++)
        result = compare_attribute(comparison, original, copied, of_original.names.texts[i]);

    names_free(&of_original.names);
    names_free(&of_copied.names);
    return result;
}

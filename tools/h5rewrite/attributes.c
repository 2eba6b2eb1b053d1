#include "attributes.h"

#include "dataset/versions.h"

#include <string.h>

/* An attribute with its value in memory. A zeroed one is not open. */
struct read_attribute {
    hid_t id, type, space;
    const struct value_plan *plan;
    void *elements;
    size_t count;
};

/* An object's attributes in creation order if it has one, and otherwise as it stores them. */
struct attribute_names {
    struct names names;
    bool has_order;
};

static herr_t add_name(hid_t object, const char *name, const H5A_info_t *info, void *names)
{
    (void)object, (void)info;

    return names_add(names, name) < 0 ? H5_ITER_ERROR : H5_ITER_CONT;
}

static hid_t creation_list_of(hid_t object)
{
    switch (H5Iget_type(object)) {
    case H5I_GROUP:
        return H5Gget_create_plist(object);
    case H5I_DATASET:
        return H5Dget_create_plist(object);
    default:
        return H5Tget_create_plist(object);
    }
}

static int list_names(hid_t object, struct attribute_names *list)
{
    if (H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, add_name, &list->names) < 0)
        return h5_fail("cannot list its attributes");
    if (list->names.count < 2)
        return 0;

    unsigned order;
    H5_AUTO hid_t creation = creation_list_of(object);
    if (creation < 0 || H5Pget_attr_creation_order(creation, &order) < 0)
        return h5_fail("cannot list its attributes");
    if (order == 0)
        return 0;

    list->has_order = true;
    names_free(&list->names);
    if (H5Aiterate2(object, H5_INDEX_CRT_ORDER, H5_ITER_INC, NULL, add_name, &list->names) < 0)
        return h5_fail("cannot list its attributes");
    return 0;
}

/* The value lies in the current arena. close_attribute is due even after a failure. */
static int read_attribute(hid_t object, const char *name, struct read_attribute *attribute)
{
    attribute->id = H5Aopen(object, name, H5P_DEFAULT);
    attribute->type = attribute->id < 0 ? -1 : H5Aget_type(attribute->id);
    attribute->space = attribute->type < 0 ? -1 : H5Aget_space(attribute->id);

    hssize_t count = attribute->space < 0 ? -1 : H5Sget_simple_extent_npoints(attribute->space);
    if (count < 0)
        return h5_fail("cannot open it");
    if (value_plan_make(attribute->type, &attribute->plan) < 0)
        return -1;

    void *elements = arena_new(arena_current(), (size_t)count, attribute->plan->bytes);
    if (!elements || (count > 0 && H5Aread(attribute->id, attribute->type, elements) < 0))
        return h5_fail("cannot read it");

    attribute->elements = elements;
    attribute->count = (size_t)count;
    return 0;
}

static int close_attribute(struct read_attribute *attribute)
{
    int result = 0;

    if (attribute->count > 0 && attribute->plan->has_values)
        result = h5_reclaim(attribute->type, attribute->space, attribute->elements);
    result |= h5_close(&attribute->space);
    result |= h5_close(&attribute->type);
    return h5_close(&attribute->id) | result;
}

static int write_attribute(struct copy *copy, hid_t object, const char *name,
                           const struct read_attribute *original)
{
    H5_AUTO hid_t type = copy_type(copy, original->type);
    if (type < 0 ||
        elements_map_references(copy, original->plan, original->elements, original->count))
        return -1;

    H5_AUTO hid_t creation = H5Aget_create_plist(original->id);
    H5_AUTO hid_t memory_type = H5Tcopy(original->type);
    if (creation < 0 || memory_type < 0)
        return h5_fail("cannot read it");

    H5_AUTO hid_t id = H5Acreate2(object, name, type, original->space, creation, H5P_DEFAULT);
    if (id < 0 || (original->count > 0 && H5Awrite(id, memory_type, original->elements) < 0))
        return h5_fail("cannot write its copy");
    return h5_close(&id);
}

static int blame_attribute(const char *name)
{
    return error_cause() != 0 ? -1 : error_locate("attribute '%s'", name);
}

static int copy_attribute(struct copy *copy, hid_t original, hid_t copied, const char *name)
{
    ARENA_SCOPE;
    struct read_attribute attribute = {0};

    int result = read_attribute(original, name, &attribute);
    if (result == 0)
        result = write_attribute(copy, copied, name, &attribute);
    return close_attribute(&attribute) || result ? blame_attribute(name) : 0;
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

    int result = original < 0 ? -1 : list_names(original, &list);
    if (result == 0)
        result = copy_listed(copy, object, original, &list.names);
    names_free(&list.names);
    return result;
}

int types_equal(const struct inventory_pair *files, hid_t original, hid_t copied)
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
    return inventory_find(files->original, original_address) ==
           inventory_find(files->copy, copied_address);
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

static int compare_read(const struct inventory_pair *files, const struct read_attribute *original,
                        const struct read_attribute *copied)
{
    int equal = types_equal(files, original->type, copied->type);
    if (equal <= 0)
        return equal < 0 ? -1 : fail("the copy differs in its type");
    if (!extents_equal(original->space, copied->space))
        return fail("the copy differs in its shape");

    equal =
        elements_equal(files, original->plan, original->elements, copied->elements, copied->count);
    return equal > 0 ? 0 : fail("the copy differs in its values");
}

static int compare_attribute(const struct inventory_pair *files, hid_t original, hid_t copied,
                             const char *name)
{
    ARENA_SCOPE;
    struct read_attribute of_original = {0};
    struct read_attribute of_copied = {0};

    int result = -1;
    if (read_attribute(original, name, &of_original) == 0 &&
        read_attribute(copied, name, &of_copied) == 0)
        result = compare_read(files, &of_original, &of_copied);

    result |= close_attribute(&of_original);
    result |= close_attribute(&of_copied);
    return result ? blame_attribute(name) : 0;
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

int attributes_compare(const struct inventory_pair *files, hid_t original, hid_t copied)
{
    struct attribute_names of_original = {0};
    struct attribute_names of_copied = {0};

    int result = list_names(original, &of_original) || list_names(copied, &of_copied) ? -1 : 0;
    if (result == 0 && !lists_equal(&of_original, &of_copied))
        result = fail("the copy differs in its list of attributes");

    for (size_t i = 0; i < of_original.names.count && result == 0; i++)
        result = compare_attribute(files, original, copied, of_original.names.texts[i]);

    names_free(&of_original.names);
    names_free(&of_copied.names);
    return result;
}

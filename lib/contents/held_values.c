#include "contents/held_values.h"

#include "hdf5/h5.h"

/* Sets the plan, and gives room for so many elements, or NULL. */
static void *make_room(struct held_values *values, size_t count)
{
    if (value_plan_make(values->type, &values->plan) < 0)
        return NULL;
    return arena_new(arena_current(), count, values->plan->bytes);
}

int attribute_read(hid_t object, const char *name, struct held_values *values)
{
    values->attribute = H5Aopen(object, name, H5P_DEFAULT);
    values->type = values->attribute < 0 ? -1 : H5Aget_type(values->attribute);
    values->space = values->type < 0 ? -1 : H5Aget_space(values->attribute);

    hssize_t count = values->space < 0 ? -1 : H5Sget_simple_extent_npoints(values->space);
    if (count < 0)
        return h5_fail("cannot open it");

    values->elements = make_room(values, (size_t)count);
    if (!values->elements ||
        (count > 0 && H5Aread(values->attribute, values->type, values->elements) < 0))
        return h5_fail("cannot read it");

    values->count = (size_t)count;
    return 0;
}

int fill_value_read(hid_t id, const struct dataset *dataset, struct held_values *values)
{
    if (dataset->fill.kind != FILL_USER_DEFINED)
        return 0;

    H5_AUTO hid_t stored_type = H5Dget_type(id);
    H5_AUTO hid_t creation = stored_type < 0 ? -1 : H5Dget_create_plist(id);
    values->type = creation < 0 ? -1 : H5Tcopy(stored_type);
    values->space = values->type < 0 ? -1 : H5Screate(H5S_SCALAR);
    if (values->space < 0)
        return h5_fail("cannot read its fill value");

    values->elements = make_room(values, 1);
    if (!values->elements || H5Pget_fill_value(creation, values->type, values->elements) < 0)
        return h5_fail("cannot read its fill value");

    values->count = 1;
    return 0;
}

int held_values_close(struct held_values *values)
{
    int result = 0;

    if (values->count > 0 && values->plan->has_values)
        result = h5_reclaim(values->type, values->space, values->elements);
    values->count = 0;

    return H5_CLOSE(&values->space, &values->type, &values->attribute) | result;
}

const char *comment_read(hid_t object)
{
    ssize_t length = H5Oget_comment(object, NULL, 0);
    if (length == 0)
        return "";

    char *comment = length < 0 ? NULL : arena_new(arena_current(), (size_t)length + 1, 1);
    if (comment && H5Oget_comment(object, comment, (size_t)length + 1) >= 0)
        return comment;

    h5_record("cannot read its comment");
    return NULL;
}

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

int attribute_names_list(hid_t object, struct attribute_names *list)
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
        return list->names.count > ATTRIBUTES_PER_HOLDER
                   ? attribute_holders_make(&list->holders, object)
                   : 0;

    list->has_order = true;
    names_free(&list->names);
    if (H5Aiterate2(object, H5_INDEX_CRT_ORDER, H5_ITER_INC, NULL, add_name, &list->names) < 0)
        return h5_fail("cannot list its attributes");
    return 0;
}

int attribute_names_close(struct attribute_names *list)
{
    names_free(&list->names);
    return attribute_holders_close(&list->holders);
}

int attribute_read_listed(hid_t object, struct attribute_names *list, const char *name,
                          struct held_values *values)
{
    ssize_t index = names_find(&list->names, name);
    hid_t holder = index < 0 ? object : attribute_holder(&list->holders, object, (size_t)index);

    return holder < 0 ? -1 : attribute_read(holder, name, values);
}

struct attribute_walk {
    attribute_visitor each;
    void *context;
    size_t index;
    struct attribute_holders holders;
};

static herr_t visit_attribute(hid_t object, const char *name, const H5A_info_t *info, void *context)
{
    struct attribute_walk *walk = context;
    (void)info;

    /* Most objects have too few for the question to pay. */
    if (walk->index == ATTRIBUTES_PER_HOLDER && attribute_holders_make(&walk->holders, object))
        return -1;

    hid_t holder = attribute_holder(&walk->holders, object, walk->index++);
    return holder < 0 ? -1 : walk->each(walk->context, holder, name);
}

int attributes_each(hid_t object, attribute_visitor each, void *context)
{
    struct attribute_walk walk = {each, .context = context};
    herr_t result =
        H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, visit_attribute, &walk);

    if (result < 0)
        h5_record("cannot list its attributes");
    return attribute_holders_close(&walk.holders) ? -1 : result;
}

int attribute_blame(const char *name)
{
    return error_cause() != 0 ? -1 : error_locate("attribute '%s'", name);
}

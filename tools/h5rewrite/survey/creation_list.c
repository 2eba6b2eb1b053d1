#include "h5rewrite/survey/survey.h"

#include "dataset/create.h"
#include "hdf5/objects.h"
#include "hdf5/shared_messages.h"

static int copy_attribute_settings(hid_t own, hid_t creation)
{
    unsigned first, second;

    if (H5Pget_attr_creation_order(own, &first) < 0 ||
        H5Pset_attr_creation_order(creation, first) < 0)
        return h5_fail("cannot copy its order of attributes");
    if (H5Pget_attr_phase_change(own, &first, &second) < 0 ||
        H5Pset_attr_phase_change(creation, first, second) < 0)
        return h5_fail("cannot copy its storage of attributes");
    return 0;
}

static int copy_fill(hid_t id, const struct fill *fill, hid_t creation)
{
    H5_AUTO hid_t type = H5Dget_type(id);

    if (type < 0 || H5Pset_fill_time(creation, (H5D_fill_time_t)fill->time) < 0)
        return h5_fail("cannot copy its fill value");
    if (fill->kind != FILL_DEFAULT && H5Pset_fill_value(creation, type, fill->value) < 0)
        return h5_fail("cannot copy its fill value");
    return 0;
}

/* HDF5 has no call that takes the external files off a list, so this makes a new one. */
static hid_t list_without_external_files(hid_t id, const struct dataset *dataset)
{
    H5_AUTO hid_t own = H5Dget_create_plist(id);
    hid_t creation = own < 0 ? -1 : H5Pcreate(H5P_DATASET_CREATE);

    if (creation >= 0 &&
        (copy_attribute_settings(own, creation) || copy_fill(id, &dataset->fill, creation)))
        (void)h5_close(&creation);
    return creation;
}

static hid_t unshared_list(hid_t id, const struct filters *filters)
{
    hid_t creation = h5_unshared_creation(id);

    for (size_t i = 0; i < filters->count && creation >= 0; i++) {
        const struct filter *filter = &filters->items[i];
        unsigned flags = filter->optional ? H5Z_FLAG_OPTIONAL : H5Z_FLAG_MANDATORY;
        if (H5Pset_filter(creation, filter->id, flags, filter->parameter_count,
                          filter->parameters) < 0) {
            h5_record("cannot copy its filters");
            (void)h5_close(&creation);
        }
    }
    return creation;
}

static int set_new_layout(hid_t creation, const struct dataset *before, const struct dataset *after)
{
    const struct shape *chunk = &after->layout.chunk;

    herr_t result = chunk->rank > 0 ? H5Pset_chunk(creation, (int)chunk->rank, h5_dims(chunk).dim)
                                    : H5Pset_layout(creation, H5D_CONTIGUOUS);
    if (result < 0 || (before->filters.count > 0 && H5Premove_filter(creation, H5Z_FILTER_ALL) < 0))
        return h5_fail("cannot describe its copy");
    if (after->storage != before->storage &&
        H5Pset_alloc_time(creation, H5D_ALLOC_TIME_DEFAULT) < 0)
        return h5_fail("cannot describe its copy");
    return create_set_filters(creation, &after->filters, &after->layout);
}

/* Recent versions refuse to create what older ones did: variable-length values under a filter that
 * is not optional. */
static int make_filters_optional(hid_t creation, const struct filters *filters)
{
    for (size_t i = 0; i < filters->count; i++) {
        const struct filter *filter = &filters->items[i];
        if (!filter->optional && H5Pmodify_filter(creation, filter->id, H5Z_FLAG_OPTIONAL,
                                                  filter->parameter_count, filter->parameters) < 0)
            return h5_fail("cannot describe its copy");
    }
    return 0;
}

static int adapt(hid_t creation, const struct dataset *before, const struct dataset *after)
{
    const struct filters *filters = after ? &after->filters : &before->filters;

    if (after && set_new_layout(creation, before, after))
        return -1;
    if (before->type.variable_length && make_filters_optional(creation, filters))
        return -1;

    /* To allocate all chunks at once, HDF5 would have to run the plugin. */
    if (filters_need_plugin(filters) && H5Pset_alloc_time(creation, H5D_ALLOC_TIME_INCR) < 0)
        return h5_fail("cannot describe its copy");
    return 0;
}

hid_t dataset_creation_list(hid_t id, const struct dataset *before, const struct dataset *after,
                            bool shares_messages)
{
    bool comes_inside = after && before->storage == STORAGE_EXTERNAL;
    hid_t creation = comes_inside      ? list_without_external_files(id, before)
                     : shares_messages ? unshared_list(id, &before->filters)
                                       : H5Dget_create_plist(id);
    if (creation < 0)
        return h5_fail("cannot read its layout");

    if (copy_time_tracking(id, creation) || adapt(creation, before, after))
        (void)h5_close(&creation);
    return creation;
}

int copy_group_settings(hid_t group, hid_t creation)
{
    H5_AUTO hid_t own = H5Gget_create_plist(group);
    unsigned first, second;

    if (own < 0 || H5Pget_link_creation_order(own, &first) < 0 ||
        H5Pset_link_creation_order(creation, first) < 0)
        return h5_fail("cannot copy its order of links");
    if (H5Pget_link_phase_change(own, &first, &second) < 0 ||
        H5Pset_link_phase_change(creation, first, second) < 0)
        return h5_fail("cannot copy its storage of links");

    if (copy_attribute_settings(own, creation))
        return -1;
    return copy_time_tracking(group, creation);
}

int copy_time_tracking(hid_t object, hid_t creation)
{
    struct object_header header;
    if (h5_object_header(object, &header))
        return -1;

    if (H5Pset_obj_track_times(creation, header.has_times) < 0)
        return h5_fail("cannot describe its copy");
    return 0;
}

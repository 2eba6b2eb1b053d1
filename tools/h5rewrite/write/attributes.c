/* Copying attributes. Those that were read from holders are written to holders too, and joined to
 * their owner once the copy is closed: see hdf5/old_headers.h. */
#include "h5rewrite/write/internal.h"

#include "base/memory.h"
#include "contents/held_values.h"
#include "hdf5/objects.h"

struct joining {
    uint64_t owner;
    uint64_t *holders;
    size_t count;
};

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

/* Those from `first` on, and at most so many. */
static int copy_some(struct copy *copy, hid_t original, struct attribute_names *list, size_t first,
                     size_t most, hid_t holder)
{
    for (size_t i = first; i < list->names.count && i - first < most; i++) {
        ARENA_SCOPE;
        const char *name = list->names.texts[i];
        struct held_values attribute = {0};

        int result = attribute_read_listed(original, list, name, &attribute);
        if (result == 0)
            result = write_attribute(copy, holder, name, &attribute);
        if (held_values_close(&attribute) || result)
            return attribute_blame(name);
    }
    return 0;
}

static int fill_holder(struct copy *copy, hid_t original, struct attribute_names *list,
                       struct joining *joining)
{
    H5_AUTO hid_t creation = H5Pcreate(H5P_DATATYPE_CREATE);
    H5_AUTO hid_t holder = H5Tcopy(H5T_STD_U8LE);
    if (creation < 0 || holder < 0 || H5Pset_obj_track_times(creation, false) < 0 ||
        copy_use_version(copy, H5F_LIBVER_EARLIEST) ||
        H5Tcommit_anon(copy->file, holder, creation, H5P_DEFAULT) < 0 ||
        H5Oincr_refcount(holder) < 0)
        return h5_fail("cannot copy its attributes");

    if (h5_object_address(holder, &joining->holders[joining->count]) ||
        copy_some(copy, original, list, joining->count++ * ATTRIBUTES_PER_HOLDER,
                  ATTRIBUTES_PER_HOLDER, holder))
        return -1;
    return h5_close(&holder);
}

static int copy_to_holders(struct copy *copy, hid_t original, struct attribute_names *list,
                           hid_t copied)
{
    H5_AUTO hid_t space = H5Screate(H5S_SCALAR);
    H5_AUTO hid_t place = space < 0 ? -1
                                    : H5Acreate2(copied, "the way on to its holders", H5T_STD_U8LE,
                                                 space, H5P_DEFAULT, H5P_DEFAULT);
    if (place < 0)
        return h5_fail("cannot copy its attributes");

    size_t holders = ceil_div(list->names.count, ATTRIBUTES_PER_HOLDER);
    struct joining joining = {.holders =
                                  arena_new(&copy->survey->arena, holders, sizeof(uint64_t))};
    if (!joining.holders || h5_object_address(copied, &joining.owner) ||
        header_format_read(copy->file, &copy->header_format))
        return -1;

    while (joining.count < holders)
        if (fill_holder(copy, original, list, &joining))
            return -1;
    if (copy_use_version(copy, copy->survey->layout.least_version))
        return -1;
    return ARRAY_APPEND(copy->joinings, copy->joining_count, copy->joining_capacity, joining);
}

int attributes_copy(struct copy *copy, hid_t original, hid_t copied)
{
    struct attribute_names list = {0};
    struct object_header header = {0};

    int result = attribute_names_list(original, &list);
    if (result == 0 && list.holders.count > 0)
        result = h5_object_header(copied, &header);
    if (result == 0)
        result = header.is_old ? copy_to_holders(copy, original, &list, copied)
                               : copy_some(copy, original, &list, 0, SIZE_MAX, copied);
    return attribute_names_close(&list) ? -1 : result;
}

int attributes_join(struct copy *copy, int fd)
{
    copy->header_format.fd = fd;

    for (size_t i = 0; i < copy->joining_count; i++) {
        const struct joining *joining = &copy->joinings[i];
        if (old_headers_join(&copy->header_format, joining->owner, joining->holders,
                             joining->count))
            return -1;
    }
    return 0;
}

#include "structure.h"

#include "creation_list.h"
#include "dataset/versions.h"
#include "file_layout.h"
#include "plugins.h"

/* A link that is about to be made. */
struct new_link {
    hid_t group;
    const struct link *link;
    hid_t creation;
};

uint64_t copy_address(const struct copy *copy, size_t object)
{
    return map_get(&copy->addresses, object);
}

static int use_version(struct copy *copy, H5F_libver_t version)
{
    if (version != copy->version &&
        H5Fset_libver_bounds(copy->file, version, H5F_LIBVER_LATEST) < 0)
        return h5_fail("cannot choose the format of its copy");

    copy->version = version;
    return 0;
}

static int use_version_of(struct copy *copy, hid_t original)
{
    H5F_libver_t version;

    if (version_for_object(copy->survey, original, &version))
        return -1;
    return use_version(copy, version);
}

static int copy_comment(hid_t original, hid_t created)
{
    ssize_t length = H5Oget_comment(original, NULL, 0);
    if (length <= 0)
        return length < 0 ? h5_fail("cannot read its comment") : 0;

    char *comment = arena_new(arena_current(), (size_t)length + 1, 1);
    if (!comment || H5Oget_comment(original, comment, (size_t)length + 1) < 0 ||
        H5Oset_comment(created, comment) < 0)
        return h5_fail("cannot copy its comment");
    return 0;
}

static int record_created(struct copy *copy, size_t object, hid_t original, hid_t created)
{
    uint64_t *address = map_at(&copy->addresses, object);

    if (!address || h5_object_address(created, address))
        return -1;
    return copy_comment(original, created);
}

/* It has no link until one is reached, and stays open so that it lasts without. Gives its id, which
 * stays the copy's. */
static hid_t committed_type(struct copy *copy, size_t object)
{
    if (map_get(&copy->types, object) != 0)
        return (hid_t)map_get(&copy->types, object);

    H5_AUTO hid_t original = inventory_open(&copy->survey->inventory, object);
    uint64_t *kept = map_at(&copy->types, object);
    if (original < 0 || !kept || use_version_of(copy, original))
        return -1;

    H5_AUTO hid_t creation = H5Tget_create_plist(original);
    hid_t type = creation < 0 ? -1 : H5Tcopy(original);
    if (type < 0)
        return h5_fail("cannot read a committed type");

    *kept = (uint64_t)type;
    if (copy_time_tracking(original, creation) ||
        H5Tcommit_anon(copy->file, type, creation, H5P_DEFAULT) < 0)
        return h5_fail("cannot commit a type");
    return record_created(copy, object, original, type) ? -1 : type;
}

hid_t copy_type(struct copy *copy, hid_t type)
{
    struct inventory *inventory = &copy->survey->inventory;
    htri_t is_committed = H5Tcommitted(type);

    if (is_committed > 0) {
        uint64_t address;
        if (h5_object_address(type, &address))
            return -1;
        if (inventory_find(inventory, address) == NO_OBJECT &&
            inventory_add_unnamed_type(inventory, address))
            return -1;
        type = committed_type(copy, inventory_find(inventory, address));
    }

    if (is_committed < 0 || type < 0 || H5Iinc_ref(type) < 0)
        return h5_fail("cannot read its type");
    return type;
}

static int create_group(struct copy *copy, const struct new_link *new)
{
    H5_AUTO hid_t original = inventory_open(&copy->survey->inventory, new->link->object);
    if (original < 0 || use_version_of(copy, original))
        return -1;

    H5_AUTO hid_t creation = H5Pcreate(H5P_GROUP_CREATE);
    if (creation < 0 || copy_group_settings(original, creation))
        return h5_fail("cannot describe its copy");

    H5_AUTO hid_t group =
        H5Gcreate2(new->group, new->link->name, new->creation, creation, H5P_DEFAULT);
    if (group < 0)
        return h5_fail("cannot create its copy");
    return record_created(copy, new->link->object, original, group);
}

/* HDF5 lets chunks be longer than an axis can ever be only while that axis is empty. */
static bool must_start_empty(const struct dataset *dataset)
{
    for (unsigned i = 0; i < dataset->layout.chunk.rank; i++)
        if (dataset->layout.chunk.dim[i] > dataset->max_shape.dim[i])
            return true;
    return false;
}

static hid_t space_for(const struct dataset *dataset)
{
    const struct shape *shape = &dataset->layout.shape;
    struct dims extent = must_start_empty(dataset) ? (struct dims){{0}} : h5_dims(shape);

    hid_t space = shape->rank == 0 ? H5Screate(dataset->null_space ? H5S_NULL : H5S_SCALAR)
                                   : H5Screate_simple((int)shape->rank, extent.dim,
                                                      h5_dims(&dataset->max_shape).dim);
    return space < 0 ? h5_fail("cannot describe its copy") : space;
}

static int create_dataset(struct copy *copy, const struct new_link *new,
                          const struct surveyed_dataset *surveyed)
{
    const struct dataset *after = surveyed->after;
    if (after && filters_need_plugin(&after->filters) && plugins_remove_stand_ins())
        return -1;

    struct dataset before;
    uint64_t address = copy->survey->inventory.objects[new->link->object].address;
    H5_AUTO hid_t original = open_inspected(copy->survey->file, address, 0, &before);
    if (original < 0 || (!after && plugins_add_stand_ins(&before.filters)))
        return -1;

    H5_AUTO hid_t original_type = H5Dget_type(original);
    H5_AUTO hid_t type = copy_type(copy, original_type);
    H5_AUTO hid_t creation = type < 0 ? -1 : dataset_creation_list(original, &before, after);
    H5_AUTO hid_t space = creation < 0 ? -1 : space_for(after ? after : &before);
    if (space < 0)
        return -1;

    H5F_libver_t version;
    if (version_for_dataset(copy->survey, surveyed, original, &before, &version) ||
        use_version(copy, version))
        return -1;

    H5_AUTO hid_t id =
        H5Dcreate2(new->group, new->link->name, type, space, new->creation, creation, H5P_DEFAULT);
    if (id < 0)
        return h5_fail("cannot create its copy");
    if (must_start_empty(after ? after : &before) &&
        H5Dset_extent(id, h5_dims(&before.layout.shape).dim) < 0)
        return h5_fail("cannot create its copy");

    return record_created(copy, new->link->object, original, id) ? -1 : h5_close(&id);
}

static int link_to_object(const struct copy *copy, const struct new_link *new)
{
    H5_AUTO hid_t object = h5_open_address(copy->file, copy_address(copy, new->link->object));

    if (object < 0 || H5Olink(object, new->group, new->link->name, new->creation, H5P_DEFAULT) < 0)
        return h5_fail("cannot link to its copy");
    return 0;
}

/* Objects are first linked to in the order of the inventory, and so of the surveyed datasets. */
static int create_hard_link(struct copy *copy, const struct new_link *new, size_t *next_dataset)
{
    size_t object = new->link->object;
    H5I_type_t type = copy->survey->inventory.objects[object].type;

    if (type == H5I_DATATYPE && committed_type(copy, object) < 0)
        return -1;
    if (copy_address(copy, object) != 0)
        return link_to_object(copy, new);
    if (type == H5I_GROUP)
        return create_group(copy, new);
    return create_dataset(copy, new, &copy->survey->datasets[(*next_dataset)++]);
}

static int create_link(struct copy *copy, const struct new_link *new, size_t *next_dataset)
{
    ARENA_SCOPE;
    const struct link *link = new->link;
    if (H5Pset_char_encoding(new->creation, link->encoding) < 0)
        return h5_fail("cannot describe the link '%s'", link->name);
    if (link->type == H5L_TYPE_HARD)
        return create_hard_link(copy, new, next_dataset) ? survey_blame(copy->survey, link->object)
                                                         : 0;

    herr_t result =
        link->file ? H5Lcreate_external(link->file, link->path, new->group, link->name,
                                        new->creation, H5P_DEFAULT)
                   : H5Lcreate_soft(link->path, new->group, link->name, new->creation, H5P_DEFAULT);
    return result < 0 ? h5_fail("cannot copy the link '%s'", link->name) : 0;
}

static int fill_group(struct copy *copy, size_t index, hid_t link_creation, size_t *next_dataset)
{
    const struct inventory *inventory = &copy->survey->inventory;
    const struct object original = inventory->objects[index];
    if (original.link_count == 0)
        return 0;

    H5_AUTO hid_t group = h5_open_address(copy->file, copy_address(copy, index));
    if (group < 0)
        return h5_fail("cannot open the copy of '%s'", original.path);

    for (size_t i = 0; i < original.link_count; i++) {
        struct new_link new = {group, &inventory->links[original.first_link + i], link_creation};
        if (create_link(copy, &new, next_dataset))
            return -1;
    }
    return 0;
}

int structure_create(struct copy *copy)
{
    ARENA_SCOPE;
    const struct survey *survey = copy->survey;
    copy->version = survey->layout.least_version;

    H5_AUTO hid_t link_creation = H5Pcreate(H5P_LINK_CREATE);
    if (link_creation < 0)
        return h5_fail("cannot describe a link");
    if (record_created(copy, 0, survey->file, copy->file))
        return -1;

    size_t next_dataset = 0;
    for (size_t i = 0; i < survey->inventory.count; i++)
        if (fill_group(copy, i, link_creation, &next_dataset))
            return -1;

    if (plugins_remove_stand_ins())
        return -1;
    return use_version(copy, survey->layout.least_version);
}

int structure_close(struct copy *copy)
{
    int result = 0;

    for (size_t i = 0; i < copy->types.capacity; i++) {
        hid_t type = (hid_t)copy->types.cells[i].value;
        result |= h5_close(&type);
    }
    map_free(&copy->types);
    return result;
}

void structure_free(struct copy *copy)
{
    map_free(&copy->addresses);
}

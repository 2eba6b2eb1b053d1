#include "h5rewrite/write/internal.h"

#include "base/memory.h"
#include "contents/held_values.h"
#include "gauge/gauge.h"
#include "hdf5/objects.h"
#include "hdf5/shared_messages.h"

/* Of datasets whose fill values refer to each other. */
#define MAX_FILL_DEPTH 64

/* A link that is about to be made. */
struct new_link {
    hid_t group;
    const char *name;
    hid_t creation;
    hid_t original_group;
};

uint64_t copy_address(const struct copy *copy, size_t object)
{
    return map_get(&copy->addresses, object);
}

int copy_use_version(struct copy *copy, H5F_libver_t version)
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
    return copy_use_version(copy, version);
}

/* One that has no link would be deleted when it is closed. */
static int record_created(struct copy *copy, size_t object, hid_t original, hid_t created,
                          bool has_link)
{
    uint64_t *address = map_at(&copy->addresses, object);
    const char *comment = comment_read(original);
    if (!address || !comment || h5_object_address(created, address))
        return -1;
    if (*comment && H5Oset_comment(created, comment) < 0)
        return h5_fail("cannot copy its comment");
    if (has_link)
        return 0;

    uint64_t *awaits = map_at(&copy->awaiting_link, object);
    if (!awaits || H5Oincr_refcount(created) < 0)
        return h5_fail("cannot create its copy");
    *awaits = true;
    return 0;
}

static int create_type(struct copy *copy, size_t object)
{
    H5_AUTO hid_t original = inventory_open(&copy->survey->inventory, object);
    if (original < 0 || use_version_of(copy, original))
        return -1;

    H5_AUTO hid_t creation = H5Tget_create_plist(original);
    H5_AUTO hid_t type = creation < 0 ? -1 : H5Tcopy(original);
    if (type < 0)
        return h5_fail("cannot read a committed type");

    if (copy_time_tracking(original, creation) ||
        H5Tcommit_anon(copy->file, type, creation, H5P_DEFAULT) < 0)
        return h5_fail("cannot commit a type");
    return record_created(copy, object, original, type, false) ? -1 : h5_close(&type);
}

hid_t copy_type(struct copy *copy, hid_t type)
{
    htri_t is_committed = H5Tcommitted(type);
    if (is_committed == 0 && copy->survey->layout.shares_messages)
        return h5_unshared_type(type);
    if (is_committed <= 0)
        return is_committed < 0 || H5Iinc_ref(type) < 0 ? h5_fail("cannot read its type") : type;

    uint64_t address;
    if (h5_object_address(type, &address))
        return -1;

    size_t object = inventory_find(&copy->survey->inventory, address);
    if (object == NO_OBJECT)
        return fail("its type is not among the file's objects");
    if (copy_address(copy, object) == 0 && create_type(copy, object))
        return -1;

    hid_t committed = h5_open_address(copy->file, copy_address(copy, object));
    return committed < 0 ? h5_fail("cannot open the copy of its type") : committed;
}

/* `new` is NULL for none, here and below. */
static int create_group(struct copy *copy, size_t object, const struct new_link *new)
{
    H5_AUTO hid_t original = inventory_open(&copy->survey->inventory, object);
    if (original < 0 || use_version_of(copy, original))
        return -1;

    H5_AUTO hid_t creation = H5Pcreate(H5P_GROUP_CREATE);
    if (creation < 0 || copy_group_settings(original, creation))
        return h5_fail("cannot describe its copy");

    H5_AUTO hid_t group =
        new ? H5Gcreate2(new->group, new->name, new->creation, creation, H5P_DEFAULT)
            : H5Gcreate_anon(copy->file, creation, H5P_DEFAULT);
    if (group < 0)
        return h5_fail("cannot create its copy");
    return record_created(copy, object, original, group, new);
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

/* A fill value cannot be set later, so what it refers to is created first. No dataset is open
 * meanwhile, which the plugins' stand-ins need. */
static int map_fill_value(struct copy *copy, uint64_t address, struct held_values *fill)
{
    if (copy->depth == MAX_FILL_DEPTH)
        return fail("its fill value refers to itself, or through more than %d others",
                    MAX_FILL_DEPTH);

    struct dataset dataset;
    H5_AUTO hid_t id = open_inspected(copy->survey->file, address, 0, &dataset);
    if (id < 0 || fill_value_read(id, &dataset, fill) || h5_close(&id))
        return -1;

    copy->depth++;
    int result = elements_map_references(copy, fill->plan, fill->elements, fill->count);
    copy->depth--;
    return result;
}

static hid_t list_for(struct copy *copy, hid_t original, const struct dataset *before,
                      const struct dataset *after, const struct held_values *fill)
{
    hid_t creation =
        dataset_creation_list(original, before, after, copy->survey->layout.shares_messages);
    if (creation < 0)
        return -1;

    if (fill->count > 0 && H5Pset_fill_value(creation, fill->type, fill->elements) < 0)
        h5_record("cannot copy its fill value");
    else if (before->storage != STORAGE_VIRTUAL ||
             rename_sources(copy->survey, original, creation) == 0)
        return creation;

    (void)h5_close(&creation);
    return -1;
}

static int create_with_fill(struct copy *copy, struct surveyed_dataset *surveyed,
                            const struct held_values *fill, const struct new_link *new)
{
    const struct dataset *after = surveyed->after;
    if (after && filters_need_plugin(&after->filters) && plugins_remove_stand_ins())
        return -1;

    struct dataset before;
    uint64_t address = copy->survey->inventory.objects[surveyed->object].address;
    H5_AUTO hid_t original = open_inspected(copy->survey->file, address, 0, &before);
    if (original < 0 || (!after && plugins_add_stand_ins(&before.filters)))
        return -1;

    H5_AUTO hid_t original_type = H5Dget_type(original);
    H5_AUTO hid_t type = copy_type(copy, original_type);
    H5_AUTO hid_t creation = type < 0 ? -1 : list_for(copy, original, &before, after, fill);
    H5_AUTO hid_t space = creation < 0 ? -1 : space_for(after ? after : &before);
    if (space < 0)
        return -1;

    H5F_libver_t version;
    if (version_for_dataset(copy->survey, surveyed, original, &before, &version) ||
        copy_use_version(copy, version))
        return -1;

    hid_t access = surveyed->haste != HASTE_NONE ? uncached_access() : H5P_DEFAULT;
    H5_AUTO hid_t id =
        new ? H5Dcreate2(new->group, new->name, type, space, new->creation, creation, access)
            : H5Dcreate_anon(copy->file, type, space, creation, access);
    if (id < 0)
        return h5_fail("cannot create its copy");
    if (must_start_empty(after ? after : &before) &&
        H5Dset_extent(id, h5_dims(&before.layout.shape).dim) < 0)
        return h5_fail("cannot create its copy");

    if (record_created(copy, surveyed->object, original, id, new))
        return -1;
    if (surveyed->haste != HASTE_NONE &&
        (copy_use_version(copy, copy->survey->layout.least_version) ||
         dataset_finish(copy, surveyed, original, &before, id)))
        return -1;
    return h5_close(&id);
}

static int copy_by_hdf5(struct copy *copy, const struct surveyed_dataset *surveyed,
                        const struct new_link *new)
{
    uint64_t begun_ns = gauge_tic();
    uint64_t *address = map_at(&copy->addresses, surveyed->object);
    if (!address || H5Ocopy(new->original_group, new->name, new->group, new->name, H5P_DEFAULT,
                            new->creation) < 0)
        return h5_fail("cannot copy it");
    if (h5_link_address(new->group, new->name, address))
        return -1;

    meter_begin_dataset(surveyed, 0);
    copy->outcome->datasets[surveyed - copy->survey->datasets] = (struct dataset_outcome){
        surveyed->stored_bytes, .elapsed_s = (double)gauge_toc(begun_ns) / NS_PER_S};
    return 0;
}

static int create_dataset(struct copy *copy, size_t object, const struct new_link *new)
{
    struct surveyed_dataset *surveyed = survey_find_dataset(copy->survey, object);
    if (!new)
        surveyed->haste = HASTE_NONE;
    if (surveyed->haste == HASTE_BY_HDF5)
        return copy_by_hdf5(copy, surveyed, new);

    struct held_values fill = {0};
    int result = 0;

    if (surveyed->sets_fill_anew)
        result = map_fill_value(copy, copy->survey->inventory.objects[object].address, &fill);
    if (result == 0)
        result = create_with_fill(copy, surveyed, &fill, new);
    return held_values_close(&fill) ? -1 : result;
}

/* A type gets its link afterwards. */
static int create_object(struct copy *copy, size_t object, const struct new_link *new)
{
    ARENA_SCOPE;

    switch (copy->survey->inventory.objects[object].type) {
    case H5I_GROUP:
        return create_group(copy, object, new);
    case H5I_DATASET:
        return create_dataset(copy, object, new);
    default:
        return create_type(copy, object);
    }
}

int copy_provide(struct copy *copy, size_t object)
{
    return copy_address(copy, object) != 0 ? 0 : create_object(copy, object, NULL);
}

static int link_to_object(struct copy *copy, size_t object, const struct new_link *new)
{
    bool was_awaited = map_get(&copy->awaiting_link, object);
    map_remove(&copy->awaiting_link, object);

    H5_AUTO hid_t id = h5_open_address(copy->file, copy_address(copy, object));
    if (id < 0 || H5Olink(id, new->group, new->name, new->creation, H5P_DEFAULT) < 0 ||
        (was_awaited && H5Odecr_refcount(id) < 0))
        return h5_fail("cannot link to its copy");
    return 0;
}

static int create_hard_link(struct copy *copy, size_t object, const struct new_link *new)
{
    if (copy_address(copy, object) == 0 &&
        copy->survey->inventory.objects[object].type != H5I_DATATYPE)
        return create_object(copy, object, new);
    return copy_provide(copy, object) ? -1 : link_to_object(copy, object, new);
}

static int create_link(struct copy *copy, const struct link *original, const struct new_link *new)
{
    ARENA_SCOPE;
    if (H5Pset_char_encoding(new->creation, original->encoding) < 0)
        return h5_fail("cannot describe the link '%s'", new->name);

    size_t object = inventory_find(&copy->survey->inventory, original->address);
    if (original->type == H5L_TYPE_HARD)
        return create_hard_link(copy, object, new) ? survey_blame(copy->survey, object) : 0;

    struct link link = link_in_copy(copy->survey, original);
    herr_t result =
        link.file ? H5Lcreate_external(link.file, link.path, new->group, new->name, new->creation,
                                       H5P_DEFAULT)
                  : H5Lcreate_soft(link.path, new->group, new->name, new->creation, H5P_DEFAULT);
    return result < 0 ? h5_fail("cannot copy the link '%s'", new->name) : 0;
}

/* Creates it if no link has led to it, and gives a group its links. */
static int complete_object(struct copy *copy, size_t index, hid_t link_creation)
{
    const struct inventory *inventory = &copy->survey->inventory;
    const struct object *original = &inventory->objects[index];
    if (copy_provide(copy, index))
        return survey_blame(copy->survey, index);
    if (original->link_count == 0)
        return 0;

    H5_AUTO hid_t group = h5_open_address(copy->file, copy_address(copy, index));
    if (group < 0)
        return h5_fail("cannot open the copy of '%s'", original->path);
    H5_AUTO hid_t original_group = inventory_open(inventory, index);
    if (original_group < 0)
        return survey_blame(copy->survey, index);

    for (size_t i = 0; i < original->link_count; i++) {
        const struct link *link = &inventory->links.items[original->first_link + i];
        if (create_link(copy, link,
                        &(struct new_link){group, link->name, link_creation, original_group}))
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
    if (record_created(copy, 0, survey->file, copy->file, true))
        return -1;

    for (size_t i = 0; i < survey->inventory.count; i++)
        if (complete_object(copy, i, link_creation))
            return -1;

    if (plugins_remove_stand_ins())
        return -1;
    return copy_use_version(copy, survey->layout.least_version);
}

void structure_free(struct copy *copy)
{
    free(copy->joinings);
    map_free(&copy->addresses);
    map_free(&copy->awaiting_link);
}

#include "contents/inventory.h"

#include "base/memory.h"
#include "base/text.h"
#include "contents/held_values.h"
#include "dataset/inspect.h"
#include "hdf5/objects.h"
#include "hdf5/walk.h"

#include <string.h>

struct link_collection {
    struct links *links;
    struct arena *arena;
};

static int read_value(hid_t group, size_t bytes, struct arena *arena, struct link *link)
{
    if (link->type != H5L_TYPE_SOFT && link->type != H5L_TYPE_EXTERNAL)
        return fail("its link '%s' is of a kind (%d) that only the program that made it knows",
                    link->name, link->type);

    char *value = arena_new(arena, bytes + 1, 1);
    if (!value || H5Lget_val(group, link->name, value, bytes, H5P_DEFAULT) < 0)
        return h5_fail("cannot read its link '%s'", link->name);

    unsigned flags;
    link->path = value;
    if (link->type == H5L_TYPE_EXTERNAL &&
        H5Lunpack_elink_val(value, bytes, &flags, &link->file, &link->path) < 0)
        return h5_fail("cannot read its link '%s'", link->name);
    return 0;
}

static int read_link(hid_t group, const struct link_facts *facts, struct arena *arena,
                     struct link *link)
{
    bool is_hard = facts->type == H5L_TYPE_HARD;

    *link = (struct link){
        .name = arena_text(arena, facts->name),
        .type = facts->type,
        .encoding = facts->encoding,
        .address = is_hard ? facts->address : UNKNOWN,
    };
    if (!is_hard)
        return read_value(group, facts->value_bytes, arena, link);
    return link->address == UNKNOWN ? fail("its link '%s' is damaged", link->name) : 0;
}

static int add_link(void *context, hid_t group, const struct link_facts *facts)
{
    const struct link_collection *listing = context;
    struct links *links = listing->links;

    if (memory_reserve(&links->items, &links->capacity, links->count + 1, sizeof *links->items))
        return -1;
    return read_link(group, facts, listing->arena, &links->items[links->count++]);
}

int links_add_all(struct links *links, hid_t group, struct arena *arena)
{
    unsigned order;
    H5_AUTO hid_t creation = H5Gget_create_plist(group);
    if (creation < 0 || H5Pget_link_creation_order(creation, &order) < 0)
        return h5_fail("cannot list it");

    return h5_list_links(group, order ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME, add_link,
                         &(struct link_collection){links, arena});
}

int link_find(hid_t group, const char *name, struct link *link)
{
    struct link_facts facts;
    int exists = h5_link_facts(group, name, &facts);

    return exists <= 0 ? exists : read_link(group, &facts, arena_current(), link) ? -1 : 1;
}

/* An index of many chunks would fill a metadata cache of any size, at ten times that in memory. So
 * the cache is small, but for room for the largest header or list of names, which HDF5 reads whole.
 */
#define LEAST_CACHE_BYTES (512 * KIB)
#define MOST_CACHE_BYTES (128 * MIB)
#define CACHE_PER_LARGEST_BYTE 2
#define BYTES_PER_LINK 16
#define FEW_ATTRIBUTES 64

#define CHUNK_CACHE_SLOTS 16381 /* a prime */

size_t inventory_find(const struct inventory *inventory, uint64_t address)
{
    return address == UINT64_MAX ? NO_OBJECT : map_get(&inventory->indexes, address) - 1;
}

static int add_object(struct inventory *inventory, uint64_t address, const char *path,
                      unsigned depth)
{
    uint64_t *index = map_at(&inventory->indexes, address);
    if (!index || memory_reserve(&inventory->objects, &inventory->capacity, inventory->count + 1,
                                 sizeof *inventory->objects))
        return -1;

    inventory->objects[inventory->count++] = (struct object){
        .address = address, .path = arena_text(&inventory->arena, path), .depth = depth};
    *index = inventory->count;
    return 0;
}

const char *unlinked_name(uint64_t address)
{
    return text_format("(unlinked at %zu)", address);
}

const char *link_path(const struct object *group, const struct link *link)
{
    return text_format("%s/%s", strcmp(group->path, "/") == 0 ? "" : group->path, link->name);
}

static int list_group(struct inventory *inventory, size_t index, hid_t id)
{
    struct links *links = &inventory->links;
    const struct object group = inventory->objects[index];
    if (group.depth >= MAX_GROUP_DEPTH)
        return fail("groups are nested more than %d deep", MAX_GROUP_DEPTH);

    if (links_add_all(links, id, &inventory->arena))
        return -1;
    inventory->objects[index].link_count = links->count - group.first_link;

    for (size_t i = group.first_link; i < links->count; i++) {
        ARENA_SCOPE;
        const struct link *link = &links->items[i];
        if (link->type == H5L_TYPE_HARD && inventory_find(inventory, link->address) == NO_OBJECT &&
            add_object(inventory, link->address, link_path(&group, link), group.depth + 1))
            return -1;
    }
    return 0;
}

hid_t inventory_open(const struct inventory *inventory, size_t object)
{
    hid_t id = h5_open_address(inventory->file, inventory->objects[object].address);

    return id < 0 ? h5_fail("cannot open it") : id;
}

hid_t uncached_access(void)
{
    static hid_t access;

    if (access <= 0)
        access = h5_cache_list(&(struct cache){.w0 = USUAL_W0});
    return access;
}

int inspect_opened(hid_t id, struct dataset *dataset)
{
    *dataset = (struct dataset){0};
    return inspect_dataset(&linked_hdf5, id, INSPECT_ALL | INSPECT_LEAVING_EXTENT, arena_current(),
                           dataset);
}

hid_t open_inspected(hid_t file, uint64_t address, uint64_t cache_bytes, struct dataset *dataset)
{
    H5_AUTO hid_t cached =
        cache_bytes > 0 ? h5_cache_list(&(struct cache){cache_bytes, CHUNK_CACHE_SLOTS, USUAL_W0})
                        : 0;
    hid_t access = cache_bytes > 0 ? cached : uncached_access();
    if (access < 0)
        return -1;

    /* This is the one call that takes both an address and an access list. */
    hid_t id = H5Rdereference2(file, access, H5R_OBJECT, &(hobj_ref_t){address});
    if (id < 0)
        return h5_fail("cannot open it");

    if (inspect_opened(id, dataset))
        (void)h5_close(&id);
    return id;
}

static void make_room(struct inventory *inventory, uint64_t bytes)
{
    uint64_t needed = min_u64(LEAST_CACHE_BYTES + CACHE_PER_LARGEST_BYTE * bytes, MOST_CACHE_BYTES);

    inventory->cache_bytes = max_u64(inventory->cache_bytes, needed);
}

/* Takes the id. In doubt it may, and the search for references will say what is wrong. */
static bool type_may_refer(hid_t taken)
{
    H5_AUTO hid_t type = taken;

    return type < 0 || H5Tcommitted(type) != 0 || H5Tdetect_class(type, H5T_REFERENCE) != 0;
}

static int note_attribute(void *context, hid_t holder, const char *name)
{
    struct object *object = context;
    H5_AUTO hid_t id = H5Aopen(holder, name, H5P_DEFAULT);

    object->may_refer = id < 0 || type_may_refer(H5Aget_type(id));
    return object->may_refer;
}

/* While it is open, so that most objects need not be opened again for that search. */
static int note_references(struct inventory *inventory, struct object *object, hid_t id,
                           uint64_t attributes)
{
    /* Their index is in the order of their hashes, so it is gone through at random. */
    struct object_size size = {0};
    if (attributes > FEW_ATTRIBUTES) {
        if (h5_object_size(id, &size))
            return -1;

        make_room(inventory, size.attribute_bytes);
        if (h5_size_metadata_cache(inventory->file, inventory->cache_bytes))
            return -1;
    }

    object->has_attributes = attributes > 0;
    if (attributes > 0 && attributes_each(id, note_attribute, object) < 0)
        return -1;

    object->may_refer |= object->type == H5I_DATASET && type_may_refer(H5Dget_type(id));
    return 0;
}

static int visit(struct inventory *inventory, size_t index, const struct dataset_watcher *watcher)
{
    inventory->objects[index].first_link = inventory->links.count;

    struct object_header header;
    H5_AUTO hid_t id = inventory_open(inventory, index);
    if (id < 0 || h5_object_header(id, &header))
        return -1;

    make_room(inventory, header.bytes);
    inventory->objects[index].type = H5Iget_type(id);
    if (note_references(inventory, &inventory->objects[index], id, header.attributes))
        return -1;
    if (inventory->objects[index].type == H5I_DATASET && watcher)
        return watcher->see(watcher->context, index, id);
    if (inventory->objects[index].type != H5I_GROUP)
        return 0;

    if (h5_size_metadata_cache(inventory->file, MOST_CACHE_BYTES) ||
        list_group(inventory, index, id))
        return -1;

    uint64_t name_bytes = 0;
    for (size_t i = inventory->objects[index].first_link; i < inventory->links.count; i++)
        name_bytes += strlen(inventory->links.items[i].name) + BYTES_PER_LINK;
    make_room(inventory, name_bytes);
    return h5_size_metadata_cache(inventory->file, inventory->cache_bytes);
}

static int add_with_links(struct inventory *inventory, uint64_t address, const char *path,
                          const struct dataset_watcher *watcher)
{
    size_t first = inventory->count;
    if (add_object(inventory, address, path, 0))
        return -1;

    for (size_t i = first; i < inventory->count; i++)
        if (visit(inventory, i, watcher))
            return error_locate("'%.200s'", inventory->objects[i].path);
    return 0;
}

int inventory_take(struct inventory *inventory, hid_t file, const struct dataset_watcher *watcher)
{
    *inventory = (struct inventory){.file = file};

    uint64_t root;
    if (h5_object_address(file, &root) || add_with_links(inventory, root, "/", watcher))
        return -1;

    inventory->linked_count = inventory->count;
    return 0;
}

int inventory_add_unlinked(struct inventory *inventory, uint64_t address)
{
    ARENA_SCOPE;

    return add_with_links(inventory, address, unlinked_name(address), NULL);
}

void inventory_take_back(struct inventory *inventory, size_t first)
{
    if (first < inventory->count)
        inventory->links.count = inventory->objects[first].first_link;
    while (inventory->count > first)
        map_remove(&inventory->indexes, inventory->objects[--inventory->count].address);
}

void inventory_free(struct inventory *inventory)
{
    free(inventory->objects);
    free(inventory->links.items);
    map_free(&inventory->remains);
    names_free(&inventory->unreadable);
    names_free(&inventory->dropped);
    names_free(&inventory->foreign_files);
    map_free(&inventory->indexes);
    arena_free(&inventory->arena);
    *inventory = (struct inventory){0};
}

#include "inventory.h"

#include "base/memory.h"
#include "base/text.h"
#include "dataset/versions.h"
#include "dataset/walk.h"

#include <string.h>

/* An index of many chunks would fill a metadata cache of any size, at ten times that in memory. So
 * the cache is small, but for room for the largest header or list of names, which HDF5 reads whole.
 */
#define LEAST_CACHE_BYTES (512 * KIB)
#define MOST_CACHE_BYTES (128 * MIB)
#define CACHE_PER_LARGEST_BYTE 2
#define BYTES_PER_LINK 16

struct listing {
    struct inventory *inventory;
    size_t group;
};

size_t inventory_find(const struct inventory *inventory, uint64_t address)
{
    return address == UINT64_MAX ? NO_OBJECT : map_get(&inventory->indexes, address) - 1;
}

static int add_object(struct inventory *inventory, uint64_t address, const char *path,
                      unsigned depth)
{
    if (address == UINT64_MAX)
        return fail("the link '%s' is damaged", path);

    uint64_t *index = map_at(&inventory->indexes, address);
    if (!index || memory_reserve(&inventory->objects, &inventory->capacity, inventory->count + 1,
                                 sizeof *inventory->objects))
        return -1;

    inventory->objects[inventory->count++] = (struct object){
        .address = address, .path = arena_text(&inventory->arena, path), .depth = depth};
    *index = inventory->count;
    return 0;
}

int inventory_add_unnamed_type(struct inventory *inventory, uint64_t address)
{
    if (add_object(inventory, address, "(a type with no name)", 0))
        return -1;

    inventory->objects[inventory->count - 1].type = H5I_DATATYPE;
    return 0;
}

const char *link_path(const struct object *group, const struct link *link)
{
    return text_format("%s/%s", group->depth > 0 ? group->path : "", link->name);
}

static int read_link_value(struct inventory *inventory, hid_t group, size_t bytes,
                           struct link *link)
{
    if (link->type != H5L_TYPE_SOFT && link->type != H5L_TYPE_EXTERNAL)
        return fail("its link '%s' is of a kind (%d) that only the program that made it knows",
                    link->name, link->type);

    char *value = arena_new(&inventory->arena, bytes + 1, 1);
    if (!value || H5Lget_val(group, link->name, value, bytes, H5P_DEFAULT) < 0)
        return h5_fail("cannot read its link '%s'", link->name);

    unsigned flags;
    link->path = value;
    if (link->type == H5L_TYPE_EXTERNAL &&
        H5Lunpack_elink_val(value, bytes, &flags, &link->file, &link->path) < 0)
        return h5_fail("cannot read its link '%s'", link->name);
    return 0;
}

static int add_link(void *context, hid_t group, const struct link_facts *facts)
{
    ARENA_SCOPE;
    const struct listing *listing = context;
    struct inventory *inventory = listing->inventory;
    if (memory_reserve(&inventory->links, &inventory->link_capacity, inventory->link_count + 1,
                       sizeof *inventory->links))
        return -1;

    struct link *link = &inventory->links[inventory->link_count++];
    *link = (struct link){
        .name = arena_text(&inventory->arena, facts->name),
        .type = facts->type,
        .encoding = facts->encoding,
        .object = NO_OBJECT,
    };
    if (link->type != H5L_TYPE_HARD)
        return read_link_value(inventory, group, facts->value_bytes, link);

    link->object = inventory_find(inventory, facts->address);
    if (link->object != NO_OBJECT)
        return 0;

    const struct object *parent = &inventory->objects[listing->group];
    link->object = inventory->count;
    return add_object(inventory, facts->address, link_path(parent, link), parent->depth + 1);
}

static int list_group(struct inventory *inventory, size_t index, hid_t group)
{
    if (inventory->objects[index].depth >= MAX_GROUP_DEPTH)
        return fail("groups are nested more than %d deep", MAX_GROUP_DEPTH);

    unsigned order;
    H5_AUTO hid_t creation = H5Gget_create_plist(group);
    if (creation < 0 || H5Pget_link_creation_order(creation, &order) < 0)
        return h5_fail("cannot list it");

    size_t first = inventory->link_count;
    if (h5_list_links(group, order ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME, add_link,
                      &(struct listing){inventory, index}))
        return -1;

    inventory->objects[index].first_link = first;
    inventory->objects[index].link_count = inventory->link_count - first;
    return 0;
}

hid_t inventory_open(const struct inventory *inventory, size_t object)
{
    hid_t id = h5_open_address(inventory->file, inventory->objects[object].address);

    return id < 0 ? h5_fail("cannot open it") : id;
}

static void make_room(struct inventory *inventory, uint64_t bytes)
{
    uint64_t needed = min_u64(LEAST_CACHE_BYTES + CACHE_PER_LARGEST_BYTE * bytes, MOST_CACHE_BYTES);

    inventory->cache_bytes = max_u64(inventory->cache_bytes, needed);
}

static int visit(struct inventory *inventory, size_t index)
{
    struct object_header header;
    H5_AUTO hid_t id = inventory_open(inventory, index);
    if (id < 0 || h5_object_header(id, &header))
        return -1;

    make_room(inventory, header.bytes);
    inventory->objects[index].type = H5Iget_type(id);
    if (inventory->objects[index].type != H5I_GROUP)
        return 0;

    if (h5_size_metadata_cache(inventory->file, MOST_CACHE_BYTES) ||
        list_group(inventory, index, id))
        return -1;

    uint64_t name_bytes = 0;
    for (size_t i = inventory->objects[index].first_link; i < inventory->link_count; i++)
        name_bytes += strlen(inventory->links[i].name) + BYTES_PER_LINK;
    make_room(inventory, name_bytes);
    return h5_size_metadata_cache(inventory->file, inventory->cache_bytes);
}

int inventory_take(struct inventory *inventory, hid_t file)
{
    *inventory = (struct inventory){.file = file};

    uint64_t root;
    if (h5_object_address(file, &root) || add_object(inventory, root, "/", 0))
        return -1;

    for (size_t i = 0; i < inventory->count; i++)
        if (visit(inventory, i))
            return error_locate("'%.200s'", inventory->objects[i].path);
    return 0;
}

void inventory_free(struct inventory *inventory)
{
    free(inventory->objects);
    free(inventory->links);
    map_free(&inventory->indexes);
    arena_free(&inventory->arena);
    *inventory = (struct inventory){0};
}

#include "hdf5/walk.h"

#include "base/arena.h"
#include "base/map.h"
#include "base/memory.h"
#include "hdf5/objects.h"

#include <string.h>

/* Listing a group goes back and forth in its heap. Nothing else is read twice, and then a small
 * metadata cache is quickest: it stays in the CPU's own, and takes no page faults. */
#define LISTING_CACHE_BYTES (32 * MIB)
#define VISITING_CACHE_BYTES (64 * KIB)

struct found_object {
    const char *path;
    uint64_t address;
    unsigned depth; /* 1 for the root group */
};

/* Objects wait in a queue, so that neither deep nesting nor a cycle can exhaust the stack. */
struct object_queue {
    struct found_object *items;
    size_t count, capacity;
    struct found_object parent; /* the one that is being visited */
    struct map addresses;
    struct arena paths;
};

static const char *path_of_member(struct object_queue *queue, const char *name)
{
    const char *parent = queue->parent.depth > 1 ? queue->parent.path : "";
    char *path = arena_new(&queue->paths, strlen(parent) + strlen(name) + sizeof "/", 1);

    if (path)
        stpcpy(stpcpy(stpcpy(path, parent), "/"), name);
    return path;
}

static int enqueue(void *context, const char *name, uint64_t address)
{
    struct object_queue *queue = context;
    int added = set_add(&queue->addresses, address);
    if (added <= 0)
        return added;

    const char *path = path_of_member(queue, name);
    if (!path ||
        memory_reserve(&queue->items, &queue->capacity, queue->count + 1, sizeof *queue->items))
        return -1;

    queue->items[queue->count++] =
        (struct found_object){.path = path, .address = address, .depth = queue->parent.depth + 1};
    return 0;
}

static int list_group(hid_t file, hid_t group, struct walk *walk, struct object_queue *queue)
{
    if (queue->parent.depth > MAX_GROUP_DEPTH)
        return fail("groups are nested more than %d deep", MAX_GROUP_DEPTH);
    if (h5_size_metadata_cache(file, LISTING_CACHE_BYTES))
        return -1;

    walk->is_listing = true;
    bool listed = h5_each_link(group, enqueue, queue, &walk->other_links) == 0;
    walk->is_listing = false;
    if (!listed && walk->visit(walk, queue->parent.path, H5I_INVALID_HID))
        return -1;
    return h5_size_metadata_cache(file, VISITING_CACHE_BYTES);
}

static int visit_parent(hid_t file, struct walk *walk, struct object_queue *queue)
{
    ARENA_SCOPE;

    walk->is_listing = true;
    H5_AUTO hid_t object = h5_open_address(file, queue->parent.address);
    walk->is_listing = false;
    if (object < 0)
        h5_record("cannot open it");

    /* Before the visit, which may bring the group's blocks into the cache. */
    if (object >= 0 && H5Iget_type(object) == H5I_GROUP && list_group(file, object, walk, queue))
        return -1;
    return walk->visit(walk, queue->parent.path, object);
}

static int visit_all(hid_t file, struct walk *walk, struct object_queue *queue)
{
    uint64_t root;
    walk->is_listing = true;
    if (h5_object_address(file, &root) || enqueue(queue, "", root))
        return -1;

    for (size_t i = 0; i < queue->count; i++) {
        queue->parent = queue->items[i];
        walk->visited = i;
        walk->found = queue->count;
        if (visit_parent(file, walk, queue))
            return -1;
    }
    return 0;
}

int input_walk(hid_t file, struct walk *walk)
{
    struct object_queue queue = {0};
    int result = visit_all(file, walk, &queue);

    free(queue.items);
    map_free(&queue.addresses);
    arena_free(&queue.paths);
    return result;
}

#include "space/crowding.h"

#include "gauge/gauge.h"
#include "hdf5/walk.h"

/* Counting a group's links walks its index, so it is done only where their names take this much. */
#define LEAST_NAMES_BYTES (8 * KIB)

int crowding_add(struct crowding *crowding, const char *name, hid_t object,
                 const struct object_size *size, struct arena *arena)
{
    if (!size->has_old_header)
        return 0;
    if (size->attributes > crowding->attributes.count)
        crowding->attributes =
            (struct crowded_object){.name = arena_text(arena, name), .count = size->attributes};
    if (size->heap_bytes < LEAST_NAMES_BYTES || H5Iget_type(object) != H5I_GROUP)
        return 0;

    H5G_info_t group;
    if (H5Gget_info(object, &group) < 0)
        return h5_fail("cannot count the links");

    if (group.storage_type == H5G_STORAGE_TYPE_SYMBOL_TABLE && group.nlinks > crowding->links.count)
        crowding->links = (struct crowded_object){
            .name = arena_text(arena, name), .count = group.nlinks, .bytes = size->heap_bytes};
    return 0;
}

struct crowding_search {
    struct walk walk; /* first, so that a visit can get from it to the rest */
    struct crowding *crowding;
    struct arena *arena;
    uint64_t deadline_ns;
};

/* It stops the walk, with no failure, at the deadline. */
static int visit_object(struct walk *walk, const char *name, hid_t object)
{
    const struct crowding_search *search = (struct crowding_search *)walk;

    struct object_size size;
    if (object < 0 || h5_object_size(object, &size) ||
        crowding_add(search->crowding, name, object, &size, search->arena))
        return -1;
    return gauge_tic() < search->deadline_ns ? 0 : -1;
}

int crowding_find(struct crowding *crowding, hid_t file, uint64_t most_ns, struct arena *arena)
{
    struct crowding_search search = {
        .walk.visit = visit_object,
        .crowding = crowding,
        .arena = arena,
        .deadline_ns = gauge_tic() + most_ns,
    };

    (void)input_walk(file, &search.walk);
    return error_status() ? -1 : 0;
}

#include "contents/links.h"

#include "base/memory.h"
#include "hdf5/objects.h"

struct link_listing {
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
    const struct link_listing *listing = context;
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
                         &(struct link_listing){links, arena});
}

int link_find(hid_t group, const char *name, struct link *link)
{
    struct link_facts facts;
    int exists = h5_link_facts(group, name, &facts);

    return exists <= 0 ? exists : read_link(group, &facts, arena_current(), link) ? -1 : 1;
}

#include "hdf5/objects.h"

#include <string.h>

#if H5_VERSION_GE(1, 12, 0)
typedef H5L_info2_t link_info;
typedef H5O_info2_t object_info;
#define visit_objects H5Ovisit3
typedef H5O_native_info_t native_info;
#define iterate_links H5Literate2
#define get_link_info H5Lget_info2

/* In a native file, a token is the object's address. */
static uint64_t token_address(const H5O_token_t *token)
{
    uint64_t address;

    memcpy(&address, token, sizeof address);
    return address;
}

static uint64_t link_address(const link_info *link)
{
    return token_address(&link->u.token);
}

/* With a NULL `native`, only the address. */
static herr_t get_info(hid_t object, struct object_size *size, native_info *native)
{
    H5O_info2_t info = {0};
    unsigned fields = native ? H5O_INFO_BASIC | H5O_INFO_NUM_ATTRS : H5O_INFO_BASIC;

    herr_t result = H5Oget_info3(object, &info, fields);
    *size =
        (struct object_size){.address = token_address(&info.token), .attributes = info.num_attrs};
    return result < 0 || !native ? result : H5Oget_native_info(object, native, H5O_NATIVE_INFO_ALL);
}

static herr_t get_header(hid_t object, struct object_header *header)
{
    H5O_info2_t info;
    native_info native;
    if (H5Oget_info3(object, &info, H5O_INFO_TIME | H5O_INFO_NUM_ATTRS) < 0 ||
        H5Oget_native_info(object, &native, H5O_NATIVE_INFO_HDR) < 0)
        return -1;

    *header = (struct object_header){native.hdr.version == 1, info.ctime != 0,
                                     native.hdr.space.total, native.hdr.nchunks, info.num_attrs};
    return 0;
}

hid_t h5_open_address(hid_t file, uint64_t address)
{
    H5O_token_t token = {{0}};

    memcpy(&token, &address, sizeof address);
    return H5Oopen_by_token(file, token);
}
#else
typedef H5L_info_t link_info;
typedef H5O_info_t object_info;
#define visit_objects H5Ovisit2
typedef H5O_info_t native_info;
#define iterate_links H5Literate
#define get_link_info H5Lget_info

static uint64_t link_address(const link_info *link)
{
    return link->u.address;
}

static herr_t get_info(hid_t object, struct object_size *size, native_info *native)
{
    H5O_info_t info = {0};
    unsigned all = H5O_INFO_BASIC | H5O_INFO_NUM_ATTRS | H5O_INFO_HDR | H5O_INFO_META_SIZE;

    herr_t result = H5Oget_info2(object, &info, native ? all : H5O_INFO_BASIC);
    *size = (struct object_size){.address = info.addr, .attributes = info.num_attrs};
    if (native)
        *native = info;
    return result;
}

static herr_t get_header(hid_t object, struct object_header *header)
{
    H5O_info_t info;
    if (H5Oget_info2(object, &info, H5O_INFO_TIME | H5O_INFO_HDR | H5O_INFO_NUM_ATTRS) < 0)
        return -1;

    *header = (struct object_header){info.hdr.version == 1, info.ctime != 0, info.hdr.space.total,
                                     info.hdr.nchunks, info.num_attrs};
    return 0;
}

hid_t h5_open_address(hid_t file, uint64_t address)
{
    return H5Oopen_by_addr(file, address);
}
#endif

int h5_object_size(hid_t object, struct object_size *size)
{
    native_info info;
    if (get_info(object, size, &info) < 0)
        return h5_fail("cannot size an object");

    size->has_old_header = info.hdr.version == 1;
    size->header_bytes = info.hdr.space.total;
    size->index_bytes = info.meta_size.obj.index_size;
    size->heap_bytes = info.meta_size.obj.heap_size;
    size->attribute_bytes = info.meta_size.attr.index_size + info.meta_size.attr.heap_size;
    return 0;
}

int h5_object_address(hid_t object, uint64_t *address)
{
    struct object_size size;
    if (get_info(object, &size, NULL) < 0)
        return h5_fail("cannot locate an object");

    *address = size.address;
    return 0;
}

int h5_object_header(hid_t object, struct object_header *header)
{
    return get_header(object, header) < 0 ? h5_fail("cannot read an object's header") : 0;
}

struct link_listing {
    int (*each)(void *context, hid_t group, const struct link_facts *link);
    void *context;
};

static struct link_facts facts_of(const char *name, const link_info *link)
{
    struct link_facts facts = {.name = name, .type = link->type, .encoding = link->cset};

    if (link->type == H5L_TYPE_HARD)
        facts.address = link_address(link);
    else
        facts.value_bytes = link->u.val_size;
    return facts;
}

int h5_link_facts(hid_t group, const char *name, struct link_facts *facts)
{
    link_info link;
    htri_t exists = H5Lexists(group, name, H5P_DEFAULT);
    if (exists < 0 || (exists && get_link_info(group, name, &link, H5P_DEFAULT) < 0))
        return h5_fail("cannot look for '%s'", name);

    if (exists)
        *facts = facts_of(name, &link);
    return exists;
}

int h5_link_address(hid_t group, const char *name, uint64_t *address)
{
    link_info link;
    if (get_link_info(group, name, &link, H5P_DEFAULT) < 0)
        return h5_fail("cannot look for '%s'", name);

    *address = link_address(&link);
    return 0;
}

static herr_t list_link(hid_t group, const char *name, const link_info *link, void *context)
{
    const struct link_listing *listing = context;
    struct link_facts facts = facts_of(name, link);

    return listing->each(listing->context, group, &facts);
}

int h5_list_links(hid_t group, H5_index_t order,
                  int (*each)(void *context, hid_t group, const struct link_facts *link),
                  void *context)
{
    struct link_listing listing = {each, context};

    if (iterate_links(group, order, H5_ITER_INC, NULL, list_link, &listing) < 0)
        return h5_fail("cannot list a group");
    return 0;
}

struct link_walk {
    link_visitor each;
    void *context;
    uint64_t *other_links;
};

static herr_t take_link(hid_t group, const char *name, const link_info *link, void *context)
{
    const struct link_walk *walk = context;
    (void)group;

    if (link->type == H5L_TYPE_HARD)
        return walk->each(walk->context, name, link_address(link));

    (*walk->other_links)++;
    return 0;
}

int h5_each_link(hid_t group, link_visitor each, void *context, uint64_t *other_links)
{
    struct link_walk walk = {.each = each, .context = context, .other_links = other_links};

    if (iterate_links(group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, take_link, &walk) < 0)
        return h5_fail("cannot list a group");
    return 0;
}

static herr_t pass_object(hid_t start, const char *name, const object_info *info, void *context)
{
    (void)start, (void)name, (void)info, (void)context;
    return 0;
}

int h5_visit_headers(hid_t file)
{
    if (visit_objects(file, H5_INDEX_NAME, H5_ITER_NATIVE, pass_object, NULL, H5O_INFO_BASIC) < 0)
        return h5_fail("cannot list its objects");
    return 0;
}

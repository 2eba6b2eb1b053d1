#include "contents/extents.h"

#include "base/memory.h"
#include "dataset/direct_chunks.h"
#include "dataset/inspect.h"
#include "dataset/linked.h"
#include "dataset/versions.h"

#define LEAST_HEADER_BYTES 12

/* Counted from the superblock, as addresses are. */
struct extent {
    uint64_t start, end;
};

struct extent_visit {
    int (*each)(void *context, struct extent extent);
    void *context;
    uint64_t user_block_bytes;
};

static int visit_extent(const struct extent_visit *visit, uint64_t start, uint64_t bytes)
{
    uint64_t end = start + min_u64(bytes, UINT64_MAX - start);

    return bytes > 0 ? visit->each(visit->context, (struct extent){start, end}) : 0;
}

static int visit_chunk(void *context, const struct listed_chunk *chunk)
{
    const struct extent_visit *visit = context;
    uint64_t base = CHUNK_ADDRESSES_TAKE_IN_USER_BLOCK ? visit->user_block_bytes : 0;

    return visit_extent(visit, chunk->address - base, chunk->bytes);
}

static int visit_data(struct extent_visit *visit, hid_t id)
{
    ARENA_SCOPE;
    if (inspect_has_offset(&linked_hdf5, id))
        return visit_extent(visit, H5Dget_offset(id) - visit->user_block_bytes,
                            H5Dget_storage_size(id));

    struct dataset dataset = {0};
    if (inspect_dataset(&linked_hdf5, id, INSPECT_LEAVING_EXTENT, arena_current(), &dataset))
        return -1;
    if (dataset.storage != STORAGE_CHUNKED || H5Dget_storage_size(id) == 0)
        return 0;
    return h5_each_chunk(id, &dataset.layout, visit_chunk, visit);
}

/* HDF5 does not tell where a header's later pieces are, or how large its first one is. */
static int visit_object(struct extent_visit *visit, const struct inventory *inventory, size_t index)
{
    const struct object *object = &inventory->objects[index];
    struct object_header header;

    H5_AUTO hid_t id = inventory_open(inventory, index);
    if (id < 0 || h5_object_header(id, &header) ||
        visit_extent(visit, object->address,
                     header.pieces == 1 ? header.bytes : LEAST_HEADER_BYTES))
        return -1;
    return object->type == H5I_DATASET ? visit_data(visit, id) : 0;
}

static int add_extent(void *context, struct extent extent)
{
    struct extents *extents = context;
    if (extents->count > 0 && extents->items[extents->count - 1].end == extent.start) {
        extents->items[extents->count - 1].end = extent.end;
        return 0;
    }

    if (memory_reserve(&extents->items, &extents->capacity, extents->count + 1, sizeof extent))
        return -1;
    extents->items[extents->count++] = extent;
    return 0;
}

static int by_start(const void *a, const void *b)
{
    uint64_t of_a = ((const struct extent *)a)->start;
    uint64_t of_b = ((const struct extent *)b)->start;

    return (of_a > of_b) - (of_a < of_b);
}

static void sort_and_join(struct extents *extents)
{
    struct extent *last = extents->items;
    qsort(extents->items, extents->count, sizeof *last, by_start);

    for (const struct extent *next = last + 1; next < extents->items + extents->count; next++) {
        if (next->start <= last->end)
            last->end = max_u64(last->end, next->end);
        else
            *++last = *next;
    }
    extents->count = (size_t)(last - extents->items) + 1;
}

int extents_of_linked(struct extents *extents, const struct inventory *inventory)
{
    hsize_t user_block_bytes, file_bytes;
    H5_AUTO hid_t creation = H5Fget_create_plist(inventory->file);
    if (creation < 0 || H5Pget_userblock(creation, &user_block_bytes) < 0 ||
        H5Fget_filesize(inventory->file, &file_bytes) < 0)
        return h5_fail("cannot read the file's size");

    extents->user_block_bytes = user_block_bytes;
    struct extent_visit visit = {add_extent, extents, user_block_bytes};
    for (size_t i = 0; i < inventory->linked_count; i++)
        if (visit_object(&visit, inventory, i))
            return error_locate("'%.200s'", inventory->objects[i].path);

    if (visit_extent(&visit, file_bytes - user_block_bytes, UINT64_MAX))
        return -1;
    sort_and_join(extents);
    return 0;
}

struct overlap_search {
    const struct extents *extents;
    bool is_found;
};

/* Those that overlap count as equal. */
static int by_place(const void *a, const void *b)
{
    const struct extent *of_a = a;
    const struct extent *of_b = b;

    return (of_a->start >= of_b->end) - (of_a->end <= of_b->start);
}

static int look_for_overlap(void *context, struct extent extent)
{
    struct overlap_search *search = context;

    if (bsearch(&extent, search->extents->items, search->extents->count, sizeof extent, by_place))
        search->is_found = true;
    return 0;
}

int extents_overlap(const struct extents *extents, const struct inventory *inventory, size_t object)
{
    struct overlap_search search = {.extents = extents};
    struct extent_visit visit = {look_for_overlap, &search, extents->user_block_bytes};

    return visit_object(&visit, inventory, object) ? -1 : search.is_found;
}

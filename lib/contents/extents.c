#include "contents/extents.h"

#include "base/memory.h"
#include "dataset/input.h"
#include "dataset/inspect.h"
#include "hdf5/objects.h"

#define LEAST_HEADER_BYTES 12
#define LEAST_SUPERBLOCK_BYTES 24
#define GUESSED_READ_BYTES 512 /* HDF5 reads so much of a header before it knows the size */

/* Counted from the superblock, as addresses are. */
struct extent {
    uint64_t start, end;
};

struct extent_visit {
    int (*each)(void *context, struct extent extent);
    void *context;
    uint64_t user_block_bytes;
    bool has_far_pieces; /* is set by an object with chunks, or with a header of several pieces */
};

static int visit_extent(const struct extent_visit *visit, uint64_t start, uint64_t bytes)
{
    uint64_t end = start + min_u64(bytes, UINT64_MAX - start);

    return bytes > 0 ? visit->each(visit->context, (struct extent){start, end}) : 0;
}

static int visit_chunk(void *context, const struct listed_chunk *chunk)
{
    const struct extent_visit *visit = context;
    uint64_t base =
        hdf5_addresses_have_user_block(h5_built_version()) ? visit->user_block_bytes : 0;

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
    if (dataset.storage != STORAGE_CHUNKED)
        return 0;
    if (H5Dget_storage_size(id) == 0)
        return H5Eget_num(H5E_DEFAULT) ? h5_fail("cannot size its chunks") : 0;

    visit->has_far_pieces = true;
    return h5_each_chunk(id, &dataset.layout.chunk, visit_chunk, visit);
}

/* Of a header of several pieces, HDF5 does not tell how large the first is. */
static int visit_object(struct extent_visit *visit, const struct inventory *inventory, size_t index)
{
    const struct object *object = &inventory->objects[index];
    struct object_header header;

    H5_AUTO hid_t id = inventory_open(inventory, index);
    if (id < 0 || h5_object_header(id, &header) ||
        visit_extent(visit, object->address,
                     header.pieces == 1 ? header.bytes : LEAST_HEADER_BYTES))
        return -1;

    visit->has_far_pieces |= header.pieces > 1;
    return object->type == H5I_DATASET ? visit_data(visit, id) : 0;
}

/* ---- Nor does it tell where the other pieces are, or an index's nodes. Its reads show that. */

static void visit_read(void *context, const struct driver_read *read)
{
    const struct extent_visit *visit = context;

    if (read->address >= visit->user_block_bytes)
        (void)visit_extent(visit, read->address - visit->user_block_bytes,
                           read->bytes > GUESSED_READ_BYTES && !read->is_raw ? read->bytes : 1);
}

static int load_header(hid_t file, uint64_t address)
{
    H5O_type_t type;

    if (H5Rget_obj_type2(file, H5R_OBJECT, &(hobj_ref_t){address}, &type) < 0)
        return h5_fail("cannot read an object's header");
    return error_status() ? -1 : 0;
}

static int visit_linked_metadata(struct extent_visit *visit, const struct inventory *inventory)
{
    struct io_counts counts = {.on_read = visit_read, .context = visit};
    H5_AUTO hid_t file = input_open_apart(inventory->file, &counts);
    if (file < 0 || h5_size_metadata_cache(file, inventory->cache_bytes))
        return -1;

    for (size_t i = 0; i < inventory->linked_count; i++) {
        struct object_size size;
        H5_AUTO hid_t id = h5_open_address(file, inventory->objects[i].address);
        if (id < 0 || h5_object_size(id, &size))
            return h5_fail("cannot open '%.200s'", inventory->objects[i].path);
    }
    return 0;
}

/* What opening a dataset reads besides its header, such as a committed type, may be shared. */
static int visit_far_pieces(struct extent_visit *visit, hid_t file, const struct object *object)
{
    struct io_counts counts = {.context = visit};
    H5_AUTO hid_t apart = input_open_apart(file, &counts);

    counts.on_read = visit_read;
    if (apart < 0 || load_header(apart, object->address))
        return -1;
    if (object->type != H5I_DATASET)
        return 0;

    counts.on_read = NULL;
    H5_AUTO hid_t id = h5_open_address(apart, object->address);
    if (id < 0)
        return h5_fail("cannot open it");

    counts.on_read = visit_read;
    (void)H5Dget_storage_size(id);
    counts.on_read = NULL;
    return error_status() ? -1 : 0;
}

/* ---- The linked objects', and what overlaps them */

static int add_extent(void *context, struct extent extent)
{
    struct extents *extents = context;
    if (extents->count > 0 && extents->items[extents->count - 1].end == extent.start) {
        extents->items[extents->count - 1].end = extent.end;
        return 0;
    }

    return ARRAY_APPEND(extents->items, extents->count, extents->capacity, extent);
}

static int by_start(const void *a, const void *b)
{
    return compare_u64(&((const struct extent *)a)->start, &((const struct extent *)b)->start);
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
    struct extent_visit visit = {add_extent, extents, user_block_bytes, false};
    for (size_t i = 0; i < inventory->linked_count; i++)
        if (visit_object(&visit, inventory, i))
            return error_locate("'%.200s'", inventory->objects[i].path);

    if (visit_linked_metadata(&visit, inventory) ||
        visit_extent(&visit, 0, LEAST_SUPERBLOCK_BYTES) ||
        visit_extent(&visit, file_bytes - user_block_bytes, UINT64_MAX))
        return -1;
    sort_and_join(extents);
    return 0;
}

struct overlap_search {
    struct extents *extents;
    const struct inventory *inventory;
    uint64_t address; /* of the object */
    bool is_found;
};

/* Those that overlap count as equal. */
static int by_place(const void *a, const void *b)
{
    const struct extent *of_a = a;
    const struct extent *of_b = b;

    return (of_a->start >= of_b->end) - (of_a->end <= of_b->start);
}

static bool overlaps(const struct extents *extents, struct extent extent)
{
    return bsearch(&extent, extents->items, extents->count, sizeof extent, by_place);
}

bool extents_have(const struct extents *extents, uint64_t address)
{
    return overlaps(extents, (struct extent){address, address + 1});
}

static int look_for_overlap(void *context, struct extent extent)
{
    struct overlap_search *search = context;

    search->is_found |= overlaps(search->extents, extent);
    return 0;
}

static int claim_piece(void *context, struct extent piece)
{
    struct overlap_search *search = context;
    uint64_t *owner = map_at(&search->extents->owners, piece.start);
    if (!owner || look_for_overlap(search, piece) || search->is_found)
        return owner ? 0 : -1;

    if (*owner != search->address && inventory_find(search->inventory, *owner) != NO_OBJECT)
        return fail("it shares a structure with '%s'", unlinked_name(*owner));
    *owner = search->address;
    return 0;
}

int extents_overlap(struct extents *extents, const struct inventory *inventory, size_t object)
{
    struct overlap_search search = {extents, inventory, inventory->objects[object].address, false};
    struct extent_visit visit = {look_for_overlap, &search, extents->user_block_bytes, false};
    if (visit_object(&visit, inventory, object))
        return -1;

    visit.each = claim_piece;
    if (!search.is_found && visit.has_far_pieces &&
        visit_far_pieces(&visit, inventory->file, &inventory->objects[object]))
        return -1;
    return search.is_found;
}

void extents_free(struct extents *extents)
{
    free(extents->items);
    map_free(&extents->owners);
}

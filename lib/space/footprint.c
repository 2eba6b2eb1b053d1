#include "space/footprint.h"

#include "chunkio/stored.h"
#include "gauge/gauge.h"
#include "hdf5/objects.h"
#include "hdf5/walk.h"
#include "space/pages.h"

#include <math.h>

/* In a dataset with holes, the edge chunks that are stored must be found. HDF5 1.10 cannot list
 * chunks, and takes time in proportion to a chunk's number to fetch it by number; a look-up by
 * place is always quick. */
#define MOST_FETCHED_BY_NUMBER 4000
#define MOST_FETCHED_BY_PLACE 4000000

/* A fetch by number passes so many chunks in the time of a look-up. */
#define CHUNKS_PASSED_PER_LOOKUP 100

#define LARGE_METADATA_BYTES (4 * KIB) /* about a node of a chunk index */

#define NODE_HEADER_BYTES 24
#define ADDRESS_BYTES 8
#define KEY_PREFIX_BYTES 8 /* the chunk's size and its filter mask */
#define COORDINATE_BYTES 8 /* a key has one for each axis, and one more */
#define KEPT_ENTRIES 57    /* of a full node, when it splits at the tree's right edge */

int footprint_measure(hid_t id, const struct dataset *dataset, struct footprint *footprint)
{
    *footprint = (struct footprint){.stored_bytes = H5Dget_storage_size(id)};
    if (!footprint->stored_bytes)
        return H5Eget_num(H5E_DEFAULT) ? h5_fail("cannot size the dataset") : 0;
    if (dataset->storage != STORAGE_CHUNKED)
        return 0;

    /* Counting is another walk of the whole index. */
    if (!dataset->layout.filtered) {
        footprint->chunks = footprint->stored_bytes / layout_chunk_bytes(&dataset->layout);
        return 0;
    }

    hsize_t chunks;
    H5_AUTO hid_t space = H5Dget_space(id);
    if (space < 0 || H5Dget_num_chunks(id, space, &chunks) < 0)
        return h5_fail("cannot count the chunks");

    footprint->chunks = chunks;
    return 0;
}

static uint64_t padding_of_chunk(const struct layout *layout, const uint64_t *at)
{
    uint64_t inside_bytes = layout->element_bytes;

    for (unsigned i = 0; i < layout->chunk.rank; i++)
        inside_bytes *= layout_inside(layout, i, at[i]);
    return layout_chunk_bytes(layout) - inside_bytes;
}

/* Adds the stored chunks that are last along `axis` in `grid`. */
static int count_face(hid_t id, const struct layout *layout, const struct shape *grid,
                      unsigned axis, uint64_t *padding_bytes)
{
    struct shape face = *grid;
    uint64_t at[MAX_RANK] = {0};
    face.dim[axis] = 1;

    do {
        uint64_t stored_bytes;
        at[axis] = grid->dim[axis] - 1;
        if (stored_look_up(&linked_hdf5, id, layout, at, &stored_bytes) < 0)
            return -1;
        if (stored_bytes)
            *padding_bytes += padding_of_chunk(layout, at);
        at[axis] = 0;
    } while (shape_step(&face, at));
    return 0;
}

/* Each edge chunk is counted on the first axis on which it is partial. */
static int count_by_place(hid_t id, const struct layout *layout, struct footprint *footprint)
{
    struct shape uncounted = layout_grid(layout);

    for (unsigned axis = 0; axis < uncounted.rank; axis++) {
        if (!shape_elements(&uncounted))
            break;
        if (layout->shape.dim[axis] % layout->chunk.dim[axis] == 0)
            continue;
        if (count_face(id, layout, &uncounted, axis, &footprint->padding_bytes))
            return -1;
        uncounted.dim[axis]--;
    }
    return 0;
}

static int count_by_number(hid_t id, const struct layout *layout, struct footprint *footprint)
{
    H5_AUTO hid_t space = H5Dget_space(id);
    if (space < 0)
        return h5_fail("cannot list the chunks");

    for (uint64_t number = 0; number < footprint->chunks; number++) {
        hsize_t offset[MAX_RANK];
        hsize_t stored_bytes;
        haddr_t address;
        unsigned filter_mask;
        if (H5Dget_chunk_info(id, space, number, offset, &filter_mask, &address, &stored_bytes) < 0)
            return h5_fail("cannot list the chunks");

        uint64_t at[MAX_RANK];
        for (unsigned i = 0; i < layout->chunk.rank; i++)
            at[i] = offset[i] / layout->chunk.dim[i];
        footprint->padding_bytes += padding_of_chunk(layout, at);
    }
    return 0;
}

/* How many chunks are partial on some axis; UINT64_MAX if that overflows. */
static uint64_t edge_chunks(const struct layout *layout)
{
    uint64_t possible = layout_chunks(layout);
    uint64_t whole = 1;

    for (unsigned i = 0; i < layout->chunk.rank; i++)
        whole = capped_product(whole, layout->shape.dim[i] / layout->chunk.dim[i]);
    return possible == UINT64_MAX ? UINT64_MAX : possible - whole;
}

int footprint_count_padding(hid_t id, const struct dataset *dataset, struct footprint *footprint)
{
    const struct layout *layout = &dataset->layout;
    uint64_t chunks = footprint->chunks;

    footprint->padding_bytes = 0;
    if (!chunks)
        return 0;
    if (chunks == layout_chunks(layout)) {
        footprint->padding_bytes = layout_padding_bytes(layout);
        return 0;
    }

    uint64_t edges = edge_chunks(layout);
    bool few =
        chunks <= MOST_FETCHED_BY_NUMBER && chunks * chunks / 2 / CHUNKS_PASSED_PER_LOOKUP < edges;
    if (few && h5_lists_chunks_rightly(dataset))
        return count_by_number(id, layout, footprint);
    if (edges <= MOST_FETCHED_BY_PLACE)
        return count_by_place(id, layout, footprint);

    footprint->padding_bytes = UNKNOWN;
    return 0;
}

static uint64_t key_bytes(unsigned rank)
{
    return KEY_PREFIX_BYTES + COORDINATE_BYTES * ((uint64_t)rank + 1);
}

uint64_t btree1_entry_bytes(unsigned rank)
{
    return ADDRESS_BYTES + key_bytes(rank);
}

/* There is a key on each side of every child. */
uint64_t btree1_node_bytes(unsigned rank)
{
    return NODE_HEADER_BYTES + BTREE1_NODE_ENTRIES * btree1_entry_bytes(rank) + key_bytes(rank);
}

double chunk_index_bytes(const struct dataset *dataset, bool is_newest, uint64_t chunks)
{
    static const double least_bytes[] = {
        [INDEX_FIXED_ARRAY] = 46, [INDEX_EXTENSIBLE_ARRAY] = 370, [INDEX_BTREE2] = 2086};
    if (chunks == 0 || (is_newest && newest_index(dataset) == INDEX_SINGLE))
        return 0;
    if (is_newest)
        return least_bytes[newest_index(dataset)] +
               (double)chunks * newest_index_entry_bytes(dataset);

    uint64_t nodes = 1;
    for (uint64_t entries = chunks; entries > BTREE1_NODE_ENTRIES; nodes += entries)
        entries = 1 + ceil_div(entries - BTREE1_NODE_ENTRIES, KEPT_ENTRIES);
    return (double)nodes * (double)btree1_node_bytes(dataset->layout.shape.rank);
}

/* For so many bytes in pieces whose sizes vary about a mean. A page is left with a gap of up to
 * twice that, and a piece leaves no more than itself or a page. */
static uint64_t padding_of_varied_pieces(uint64_t page_bytes, uint64_t bytes, uint64_t mean_bytes)
{
    double pieces_per_page = (double)page_bytes / (double)max_u64(1, mean_bytes);
    double share = fmin(1, fmin(pieces_per_page, 2 / pieces_per_page));

    return (uint64_t)(share * (double)bytes);
}

uint64_t page_padding_of_data(uint64_t page_bytes, const struct dataset *dataset,
                              const struct footprint *footprint)
{
    bool has_pieces = dataset->storage == STORAGE_CHUNKED || dataset->storage == STORAGE_CONTIGUOUS;
    if (!has_pieces || footprint->stored_bytes == 0)
        return 0;

    uint64_t pieces = max_u64(1, footprint->chunks);
    uint64_t piece_bytes = max_u64(1, footprint->stored_bytes / pieces);
    if (dataset->layout.filtered)
        return padding_of_varied_pieces(page_bytes, footprint->stored_bytes, piece_bytes);

    uint64_t room_bytes = piece_bytes >= page_bytes
                              ? ceil_div(piece_bytes, page_bytes) * page_bytes
                              : ceil_div(page_bytes, page_bytes / piece_bytes);
    return pieces * (room_bytes - piece_bytes);
}

double page_padding_expected(uint64_t page_bytes, const struct dataset *dataset,
                             double stored_bytes, uint64_t chunks)
{
    bool has_pieces = dataset->storage == STORAGE_CHUNKED || dataset->storage == STORAGE_CONTIGUOUS;
    if (page_bytes == 0 || !has_pieces || !(stored_bytes > 0))
        return 0;

    double pieces = fmax(1, (double)chunks);
    double pages =
        pieces / chunks_per_page(stored_bytes / pieces, dataset->layout.filtered, page_bytes);
    return pages * (double)page_bytes - stored_bytes;
}

/* The last page of metadata and the last of raw data are only partly filled. */
uint64_t page_padding_of_metadata(uint64_t page_bytes, uint64_t metadata_bytes)
{
    uint64_t piece_bytes = min_u64(page_bytes, LARGE_METADATA_BYTES);

    return 2 * page_bytes + padding_of_varied_pieces(page_bytes, metadata_bytes, piece_bytes);
}

/* Counting a group's links walks its index, so it is done only where their names take this much. */
#define LEAST_NAMES_BYTES (8 * KIB)

int largest_objects_add(struct largest_objects *largest, const char *name, hid_t object,
                        const struct object_size *size, struct arena *arena)
{
    if (!size->has_old_header)
        return 0;
    if (size->attributes > largest->attributes.count)
        largest->attributes =
            (struct large_object){.name = arena_text(arena, name), .count = size->attributes};
    if (size->heap_bytes < LEAST_NAMES_BYTES || H5Iget_type(object) != H5I_GROUP)
        return 0;

    H5G_info_t group;
    if (H5Gget_info(object, &group) < 0)
        return h5_fail("cannot count the links");

    if (group.storage_type == H5G_STORAGE_TYPE_SYMBOL_TABLE && group.nlinks > largest->links.count)
        largest->links = (struct large_object){
            .name = arena_text(arena, name), .count = group.nlinks, .bytes = size->heap_bytes};
    return 0;
}

struct largest_search {
    struct walk walk; /* first, so that a visit can get from it to the rest */
    struct largest_objects *largest;
    struct arena *arena;
    uint64_t deadline_ns;
};

/* It stops the walk, with no failure, at the deadline. */
static int visit_object(struct walk *walk, const char *name, hid_t object)
{
    const struct largest_search *search = (struct largest_search *)walk;

    struct object_size size;
    if (object < 0 || h5_object_size(object, &size) ||
        largest_objects_add(search->largest, name, object, &size, search->arena))
        return -1;
    return gauge_tic() < search->deadline_ns ? 0 : -1;
}

int largest_objects_find(struct largest_objects *largest, hid_t file, uint64_t most_ns,
                         struct arena *arena)
{
    struct largest_search search = {
        .walk.visit = visit_object,
        .largest = largest,
        .arena = arena,
        .deadline_ns = gauge_tic() + most_ns,
    };

    (void)input_walk(file, &search.walk);
    return error_status() ? -1 : 0;
}

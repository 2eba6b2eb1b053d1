#include "rewrite/store.h"

#include "base/memory.h"
#include "base/system.h"
#include "chunkio/stored.h"
#include "dataset/input.h"
#include "hdf5/counting.h"
#include "hdf5/objects.h"

#include <sys/stat.h>

#define RUN_BYTES MIB
#define MEMORY_PER_ADDRESS_BYTE 8
#define LEAST_ADDRESSED_CHUNKS 16 /* fewer are looked up sooner than listed */

/* HDF5 moves the values: for a filter that is not built in, or data with no chunks. */
static const struct store_route route_by_value;

int store_grid(const struct dataset *dataset, struct grid *grid)
{
    struct layout layout = dataset->layout;
    if (dataset->storage != STORAGE_CHUNKED)
        layout = layout_in_runs(&layout, NULL, RUN_BYTES);

    grid_make(grid, &layout, NULL);
    if (grid_chunks(grid) > MAX_SIZE)
        return fail("it has room for more than 2^60 chunks of %s, which is the limit",
                    label_shape(&layout.chunk, "x").text);
    return 0;
}

int store_open(struct store *store, const struct dataset *dataset, hid_t id)
{
    bool is_direct = dataset->storage == STORAGE_CHUNKED && coder_handles(&dataset->filters);

    *store = (struct store){
        .route = is_direct ? &route_as_stored : &route_by_value,
        .dataset = dataset,
        .fill = dataset->fill.value,
        .calls = &linked_hdf5,
        .id = id,
        .type = H5Dget_type(id),
    };
    if (store->type < 0)
        return h5_fail("cannot read its type");
    return dataset->layout.shape.rank > 0 ? store_grid(dataset, &store->grid) : 0;
}

struct chunk_search {
    const struct grid *grid;
    struct map numbers;
    uint64_t listed;
};

/* A chunk beyond the dataset's extent holds nothing that can be read. */
static int take_place(struct chunk_search *search, const uint64_t *at)
{
    search->listed++;
    if (!grid_has_place(search->grid, at))
        return 0;
    return set_add(&search->numbers, grid_number(&search->grid->counts, at)) < 0 ? -1 : 0;
}

static int take_listed(void *search, const struct listed_chunk *chunk)
{
    return take_place(search, chunk->at);
}

static int look_up_each_place(const struct store *store, uint64_t stored,
                              struct chunk_search *search)
{
    uint64_t at[MAX_RANK] = {0};

    do {
        uint64_t bytes;
        if (stored_look_up(&linked_hdf5, store->id, &store->grid.layout, at, &bytes) < 0)
            return -1;
        if (bytes > 0 && take_place(search, at))
            return -1;
    } while (search->listed < stored && shape_step(&store->grid.counts, at));
    return 0;
}

static int find_some_chunks(struct store *store, uint64_t stored)
{
    struct chunk_search search = {.grid = &store->grid};
    int result = h5_lists_chunks_rightly(store->dataset)
                     ? h5_each_chunk(store->id, &store->grid.layout.chunk, take_listed, &search)
                     : look_up_each_place(store, stored, &search);

    if (result == 0 && search.listed != stored)
        result = fail("its index is damaged: it counts %zu chunks, and lists %zu", stored,
                      search.listed);
    return chunk_set_take(&store->chunks, &search.numbers) || result ? -1 : 0;
}

int store_find_chunks(struct store *store)
{
    if (store->dataset->storage != STORAGE_CHUNKED) {
        if (store->dataset->storage == STORAGE_EXTERNAL || H5Dget_storage_size(store->id) > 0)
            store->chunks = chunk_set_all(&store->grid);
        return 0;
    }

    hsize_t stored;
    H5_AUTO hid_t space = H5Dget_space(store->id);
    if (space < 0 || H5Dget_num_chunks(store->id, space, &stored) < 0)
        return h5_fail("cannot count its chunks");

    store->has_short_chunks =
        !stored_sizes_are_known(&linked_hdf5, store->id, store->dataset, stored);
    if (store->has_short_chunks) {
        store->route = &route_by_value;
        if (store_check_listed_sizes(store))
            return -1;
    }

    if (stored > 0 && stored != grid_chunks(&store->grid))
        return find_some_chunks(store, stored);

    store->chunks = (struct chunk_set){.count = stored};
    return 0;
}

void store_read_in_parts(struct store *store, const struct shape *part)
{
    const struct dataset *dataset = store->dataset;
    bool has_large_plain_chunks =
        !dataset->layout.filtered && !store->has_short_chunks &&
        store->grid.chunk_bytes > shape_elements(part) * dataset->layout.element_bytes;
    if (store->chunks.count != grid_chunks(&store->grid) ||
        (dataset->storage == STORAGE_CHUNKED && !has_large_plain_chunks))
        return;

    struct layout layout = store->grid.layout;
    layout.chunk = *part;
    grid_make(&store->grid, &layout, NULL);
    store->route = &route_by_value;
    store->chunks = chunk_set_all(&store->grid);
}

static int fetch_run(const struct store *store, uint64_t number, struct buffer *into,
                     uint32_t *skipped)
{
    const struct layout *layout = &store->grid.layout;
    struct box box;
    grid_box(&store->grid, number, &box);

    haddr_t offset = H5Dget_offset(store->id);
    if (offset == HADDR_UNDEF)
        return h5_fail("it cannot be found");

    size_t bytes = shape_elements(&box.size) * layout->element_bytes;
    uint8_t *run = buffer_extend(into, store->grid.chunk_bytes);
    offset += grid_number(&layout->shape, box.start) * layout->element_bytes;
    *skipped = 0;
    if (run && system_read(store->fd, run, bytes, offset) != (ssize_t)bytes)
        return h5_fail("it cannot be read");
    return run ? 0 : -1;
}

int store_read_opaquely(struct store *store, const struct shape *run)
{
    static const struct store_route route_in_runs = {.calls_hdf5 = true, .fetch = fetch_run};

    if (h5_close(&store->type))
        return -1;
    store->type = H5Tcreate(H5T_OPAQUE, store->dataset->layout.element_bytes);
    H5_AUTO hid_t file = store->type < 0 ? -1 : H5Iget_file_id(store->id);
    if (file < 0)
        return h5_fail("cannot read its type");
    if (store->dataset->storage == STORAGE_CHUNKED)
        return 0;

    store_read_in_parts(store, run);
    store->route = &route_in_runs;
    store->fd = counting_descriptor(file);
    return store->fd < 0 ? -1 : 0;
}

struct address_search {
    const struct store *store;
    uint64_t file_bytes;
    struct chunk_address *addresses;
    uint64_t count, next; /* the member that is due */
    bool is_in_doubt;
};

static int take_address(void *context, const struct listed_chunk *chunk)
{
    struct address_search *search = context;
    const struct store *store = search->store;

    search->is_in_doubt |=
        !grid_has_place(&store->grid, chunk->at) ||
        grid_number(&store->grid.counts, chunk->at) != search->next || chunk->bytes == 0 ||
        chunk->bytes > UINT32_MAX || chunk->bytes > most_stored_bytes(&store->grid.layout) ||
        chunk->address > search->file_bytes || chunk->address + chunk->bytes > search->file_bytes;
    if (search->is_in_doubt)
        return 0;

    search->addresses[search->count++] =
        (struct chunk_address){chunk->address, (uint32_t)chunk->bytes, chunk->skipped};
    search->next = chunk_set_next(&store->chunks, search->next + 1);
    return 0;
}

/* Sets its descriptor and size. Gives 1; 0 if HDF5's addresses may not be offsets there, since its
 * versions differ on whether they count a user block; or -1. */
static int find_file(struct store *store, uint64_t *file_bytes)
{
    H5_AUTO hid_t file = H5Iget_file_id(store->id);
    H5_AUTO hid_t creation = file < 0 ? -1 : H5Fget_create_plist(file);
    hsize_t user_block_bytes;
    if (creation < 0 || H5Pget_userblock(creation, &user_block_bytes) < 0)
        return h5_fail("cannot read its file");

    struct stat status;
    store->fd = counting_descriptor(file);
    if (store->fd < 0 || fstat(store->fd, &status))
        return fail_errno("cannot read '%s'", store->dataset->file);

    *file_bytes = (uint64_t)status.st_size;
    return user_block_bytes == 0 && !input_is_being_written(file);
}

int store_find_addresses(struct store *store, uint64_t memory_bytes)
{
    uint64_t count = store->chunks.count;
    if (!store_runs_filters(store) || store->addresses || count < LEAST_ADDRESSED_CHUNKS ||
        count > memory_bytes / MEMORY_PER_ADDRESS_BYTE / sizeof *store->addresses ||
        !h5_lists_chunks_rightly(store->dataset))
        return 0;

    struct address_search search = {.store = store, .next = chunk_set_next(&store->chunks, 0)};
    int is_plain = find_file(store, &search.file_bytes);
    if (is_plain <= 0)
        return is_plain;

    search.addresses = memory_new(count, sizeof *search.addresses);
    int result = search.addresses
                     ? h5_each_chunk(store->id, &store->grid.layout.chunk, take_address, &search)
                     : -1;

    /* Whatever is odd about the list, HDF5 will make of it what it does for any reader. */
    if (result == 0 && !search.is_in_doubt && search.count == count)
        store->addresses = search.addresses;
    else
        free(search.addresses);
    return result;
}

static hid_t with_selection(hid_t space, const uint64_t *start, const struct shape *size)
{
    hsize_t offset[MAX_RANK];
    for (unsigned i = 0; i < size->rank; i++)
        offset[i] = start[i];

    if (space >= 0 &&
        H5Sselect_hyperslab(space, H5S_SELECT_SET, offset, NULL, h5_dims(size).dim, NULL) >= 0)
        return space;

    h5_record("cannot select a part of it");
    (void)h5_close(&space);
    return -1;
}

hid_t store_select(hid_t id, const struct box *box)
{
    return with_selection(H5Dget_space(id), box->start, &box->size);
}

/* Of one chunk. One of `into` and `from` is NULL. */
struct value_move {
    const struct store *store;
    struct box box;
    void *into;
    const void *from;
};

/* The type is the file's own, so nothing is converted. */
static int move_values(void *context)
{
    static const uint64_t origin[MAX_RANK];
    const struct value_move *move = context;
    const struct store *store = move->store;

    H5_AUTO hid_t in_file = store_select(store->id, &move->box);
    H5_AUTO hid_t in_memory =
        with_selection(h5_space(&store->grid.layout.chunk), origin, &move->box.size);
    if (in_file < 0 || in_memory < 0)
        return -1;

    if (move->from &&
        H5Dwrite(store->id, store->type, in_memory, in_file, H5P_DEFAULT, move->from) < 0)
        return h5_fail("cannot write a chunk");
    if (move->into &&
        H5Dread(store->id, store->type, in_memory, in_file, H5P_DEFAULT, move->into) < 0)
        return h5_fail("it cannot be read");
    return 0;
}

static int fetch_values(const struct store *store, uint64_t number, struct buffer *into,
                        uint32_t *skipped)
{
    struct value_move move = {.store = store, .into = buffer_extend(into, store->grid.chunk_bytes)};
    if (!move.into)
        return -1;

    *skipped = 0;
    grid_box(&store->grid, number, &move.box);
    if (store_check_stated_size(store, number) ||
        store_read_checked(store, &move.box, move_values, &move))
        return store_blame_chunk(store, number);
    return 0;
}

static int put_values(const struct store *store, uint64_t number, struct span data,
                      uint32_t skipped)
{
    (void)skipped;
    if (!store_skips_filters(store, number) && scale_offset_gains_nothing(store, number, data))
        return scale_offset_put_without(store, number, data);

    struct value_move move = {.store = store, .from = data.bytes};
    grid_box(&store->grid, number, &move.box);
    return move_values(&move);
}

static const struct store_route route_by_value = {
    .calls_hdf5 = true, .fetch = fetch_values, .put = put_values};

void store_close(struct store *store)
{
    (void)h5_close(&store->type);
    chunk_set_free(&store->chunks);
    free(store->addresses);
    store->addresses = NULL;
}

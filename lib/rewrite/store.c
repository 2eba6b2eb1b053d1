#include "rewrite/store.h"

#include "base/system.h"
#include "dataset/direct_chunks.h"

#include <pthread.h>

#define RUN_BYTES MIB

static pthread_mutex_t hdf5_lock = PTHREAD_MUTEX_INITIALIZER;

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
        .kind = is_direct ? STORE_DIRECT : STORE_THROUGH_HDF5,
        .dataset = dataset,
        .fill = dataset->fill.value,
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
        if (h5_stored_bytes(store->id, &store->grid.layout, at, &bytes))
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

    store->has_short_chunks = !h5_knows_chunk_sizes(store->id, store->dataset, stored);
    if (store->has_short_chunks) {
        store->kind = STORE_THROUGH_HDF5;
        if (store_check_listed_sizes(store))
            return -1;
    }

    if (stored > 0 && stored != grid_chunks(&store->grid))
        return find_some_chunks(store, stored);

    store->chunks = (struct chunk_set){.count = stored};
    return 0;
}

const struct filters *store_filters(const struct store *store)
{
    static const struct filters none = {0};

    return store->kind == STORE_DIRECT ? &store->dataset->filters : &none;
}

bool store_skips_filters(const struct store *store, uint64_t number)
{
    if (!store->grid.layout.raw_edges)
        return false;

    struct box box;
    grid_box(&store->grid, number, &box);
    return grid_box_is_partial(&store->grid, &box);
}

int store_lock(const struct store *store)
{
    static _Thread_local bool has_started;

    if (store->kind == STORE_SCRATCH)
        return 0;

    pthread_mutex_lock(&hdf5_lock);
    if (!has_started && h5_start_thread())
        return -1;
    has_started = true;
    return 0;
}

void store_unlock(const struct store *store)
{
    if (store->kind != STORE_SCRATCH)
        pthread_mutex_unlock(&hdf5_lock);
}

int store_blame_chunk(const struct store *store, uint64_t number)
{
    struct box box;
    grid_box(&store->grid, number, &box);

    struct shape start = {.rank = box.size.rank};
    for (unsigned i = 0; i < start.rank; i++)
        start.dim[i] = box.start[i];

    if (!error_is_hdf5s())
        return -1;
    if (store->dataset->storage == STORAGE_EXTERNAL)
        return error_locate("cannot read its external raw files, which HDF5 looks for from the "
                            "working directory");
    if (store->kind == STORE_THROUGH_HDF5 && filters_need_plugin(&store->dataset->filters))
        return error_locate("cannot decode the chunk at (%s)", label_shape(&start, ", ").text);
    return error_locate("the %s at (%s) is damaged",
                        store->dataset->storage == STORAGE_CHUNKED ? "chunk" : "data",
                        label_shape(&start, ", ").text);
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

static uint64_t scratch_offset(const struct store *store, uint64_t number)
{
    return chunk_set_index(&store->chunks, number) * store->grid.chunk_bytes;
}

static int fetch_from_scratch(const struct store *store, uint64_t number, uint8_t *bytes)
{
    size_t size = store->grid.chunk_bytes;

    errno = EIO; /* if it ends too soon */
    if (system_read(store->scratch_fd, bytes, size, scratch_offset(store, number)) != (ssize_t)size)
        return fail_errno("cannot read a scratch file in '%s'", store->scratch_dir);
    return 0;
}

int store_fetch(const struct store *store, uint64_t number, struct buffer *into, uint32_t *skipped)
{
    if (store->kind == STORE_DIRECT) {
        uint64_t at[MAX_RANK];
        grid_place(&store->grid.counts, number, at);
        if (h5_read_chunk(store->id, &store->grid.layout, at, into, skipped))
            return store_blame_chunk(store, number);
        return 0;
    }

    *skipped = 0;
    uint8_t *bytes = buffer_extend(into, store->grid.chunk_bytes);
    if (!bytes)
        return -1;

    if (store->kind == STORE_SCRATCH)
        return fetch_from_scratch(store, number, bytes);

    struct value_move move = {.store = store, .into = bytes};
    grid_box(&store->grid, number, &move.box);
    if (store_check_stated_size(store, number) ||
        store_read_checked(store, &move.box, move_values, &move))
        return store_blame_chunk(store, number);
    return 0;
}

int store_decode(const struct store *store, struct coder *coder, uint64_t number, uint32_t skipped,
                 struct span *data)
{
    struct plain_sizes sizes = store_plain_sizes(store, number);
    if (store_skips_filters(store, number))
        skipped = UINT32_MAX;

    if (coder_decode(coder, store_filters(store), skipped, sizes.to_last_element, sizes.whole,
                     data))
        return store_blame_chunk(store, number);
    return 0;
}

int store_put(const struct store *store, uint64_t number, struct span data, uint32_t skipped)
{
    if (store->kind == STORE_THROUGH_HDF5) {
        if (!store_skips_filters(store, number) && scale_offset_gains_nothing(store, number, data))
            return scale_offset_put_without(store, number, data);

        struct value_move move = {.store = store, .from = data.bytes};
        grid_box(&store->grid, number, &move.box);
        return move_values(&move);
    }

    if (store->kind == STORE_DIRECT) {
        uint64_t at[MAX_RANK];
        grid_place(&store->grid.counts, number, at);
        return h5_write_chunk(store->id, store->dataset, at, data, skipped);
    }

    if (system_write(store->scratch_fd, data.bytes, data.size, scratch_offset(store, number)))
        return fail_errno("cannot write a scratch file in '%s'", store->scratch_dir);
    return 0;
}

void store_close(struct store *store)
{
    (void)h5_close(&store->type);
    chunk_set_free(&store->chunks);
}

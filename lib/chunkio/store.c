#include "chunkio/store.h"

#include "base/system.h"
#include "chunkio/stored.h"

#include <pthread.h>

static pthread_mutex_t hdf5_lock = PTHREAD_MUTEX_INITIALIZER;

const struct filters *store_filters(const struct store *store)
{
    static const struct filters none = {0};

    return store_runs_filters(store) ? &store->dataset->filters : &none;
}

bool store_skips_filters(const struct store *store, uint64_t number)
{
    if (!store->grid.layout.raw_edges)
        return false;

    struct box box;
    grid_box(&store->grid, number, &box);
    return grid_box_is_partial(&store->grid, &box);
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
    if (!store_runs_filters(store) && filters_need_plugin(&store->dataset->filters))
        return error_locate("cannot decode the chunk at (%s)", label_shape(&start, ", ").text);
    return error_locate("the %s at (%s) is damaged",
                        store->dataset->storage == STORAGE_CHUNKED ? "chunk" : "data",
                        label_shape(&start, ", ").text);
}

static int fetch_as_stored(const struct store *store, uint64_t number, struct buffer *into,
                           uint32_t *skipped)
{
    uint64_t at[MAX_RANK];
    grid_place(&store->grid.counts, number, at);

    if (stored_fetch(store->calls, store->id, &store->grid.layout, at, into, skipped))
        return store_blame_chunk(store, number);
    return 0;
}

static int put_as_stored(const struct store *store, uint64_t number, struct span data,
                         uint32_t skipped)
{
    uint64_t at[MAX_RANK];
    grid_place(&store->grid.counts, number, at);

    return stored_put(store->calls, store->id, store->dataset, at, data, skipped);
}

const struct store_route route_as_stored = {
    .calls_hdf5 = true, .fetch = fetch_as_stored, .put = put_as_stored};

static int lock_hdf5(const struct store *store)
{
    static _Thread_local bool has_started;

    if (!store->route->calls_hdf5)
        return 0;

    pthread_mutex_lock(&hdf5_lock);
    if (!has_started && store->calls->start_thread && store->calls->start_thread())
        return -1;
    has_started = true;
    return 0;
}

static int unlock_hdf5(const struct store *store, int result)
{
    if (store->route->calls_hdf5)
        pthread_mutex_unlock(&hdf5_lock);
    return result;
}

/* The chunks from `first` on that lie end to end in the file. Gives the index after them, or 0. */
static size_t fetch_neighbours(const struct store *store, struct chunk_bundle *bundle, size_t first)
{
    uint64_t offset = 0;
    size_t bytes = 0;
    size_t next = first;

    for (; next < bundle->count; next++) {
        struct chunk_address address =
            store->addresses[chunk_set_index(&store->chunks, bundle->numbers[next])];
        if (next == first)
            offset = address.offset;
        if (address.offset != offset + bytes)
            break;

        bytes += address.bytes;
        bundle->ends[next] = bundle->bytes.size + bytes;
        bundle->skipped[next] = address.skipped;
    }

    uint8_t *into = buffer_extend(&bundle->bytes, bytes);
    ssize_t got = into ? system_read(store->fd, into, bytes, offset) : 0;
    if (got < 0)
        (void)fail_errno("cannot read '%s'", store->dataset->file);
    else if (into && (size_t)got < bytes)
        (void)fail("the file has become shorter");
    return into && (size_t)got == bytes ? next : 0;
}

int store_fetch(const struct store *store, struct chunk_bundle *bundle)
{
    bundle->bytes.size = 0;
    if (store->addresses) {
        for (size_t i = 0; i < bundle->count;)
            if ((i = fetch_neighbours(store, bundle, i)) == 0)
                return -1;
        return 0;
    }

    int result = lock_hdf5(store);
    for (size_t i = 0; i < bundle->count && result == 0; i++) {
        bundle->skipped[i] = 0;
        result =
            store->route->fetch(store, bundle->numbers[i], &bundle->bytes, &bundle->skipped[i]);
        bundle->ends[i] = bundle->bytes.size;
    }
    return unlock_hdf5(store, result);
}

int store_put(const struct store *store, const struct chunk_bundle *bundle)
{
    int result = lock_hdf5(store);

    for (size_t i = 0; i < bundle->count && result == 0; i++)
        result = store->route->put(store, bundle->numbers[i], bundle_chunk(bundle, i),
                                   bundle->skipped[i]);
    return unlock_hdf5(store, result);
}

struct plain_sizes store_plain_sizes(const struct store *store, uint64_t number)
{
    const struct grid *grid = &store->grid;
    struct box box;
    grid_box(grid, number, &box);

    struct plain_sizes sizes = {
        .whole = grid->chunk_bytes,
        .in_rows = box.size.dim[0] * grid->strides.bytes[0],
        .to_last_element = grid->layout.element_bytes,
    };
    for (unsigned i = 0; i < box.size.rank; i++)
        sizes.to_last_element += (box.size.dim[i] - 1) * grid->strides.bytes[i];
    return sizes;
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

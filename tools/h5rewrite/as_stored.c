#include "as_stored.h"

#include "dataset/direct_chunks.h"

#include <string.h>

struct stored_chunk {
    struct buffer buffer;
    uint32_t skipped;
};

static int read_stored(const struct store *store, uint64_t number, struct stored_chunk *chunk)
{
    uint64_t at[MAX_RANK];
    grid_place(&store->grid.counts, number, at);

    chunk->buffer.size = 0;
    if (h5_read_chunk(store->id, &store->grid.layout, at, &chunk->buffer, &chunk->skipped))
        return store_blame_chunk(store, number);
    return 0;
}

static int write_stored(const struct store *store, uint64_t number,
                        const struct stored_chunk *chunk)
{
    uint64_t at[MAX_RANK];
    grid_place(&store->grid.counts, number, at);

    struct span stored = {chunk->buffer.bytes, chunk->buffer.size};
    return h5_write_chunk(store->id, store->dataset, at, stored, chunk->skipped);
}

static int compare_stored(const struct store *store, uint64_t number,
                          const struct stored_chunk *original, struct stored_chunk *copied)
{
    if (read_stored(store, number, copied))
        return error_locate("in the copy");

    size_t size = original->buffer.size;
    if (copied->skipped != original->skipped || copied->buffer.size != size ||
        memcmp(copied->buffer.bytes, original->buffer.bytes, size) != 0)
        return fail("the copy differs in the bytes of a chunk");
    return 0;
}

static int visit_chunks(const struct dataset_pair *pair, bool compares, progress_listener listener)
{
    const struct store *source = &pair->original.store;
    struct stored_chunk original = {0};
    struct stored_chunk copied = {0};
    int result = 0;

    uint64_t n = chunk_set_next(&source->chunks, 0);
    for (; n != NO_CHUNK && result == 0; n = chunk_set_next(&source->chunks, n + 1)) {
        result = read_stored(source, n, &original);
        if (result == 0)
            result = compares ? compare_stored(&pair->copy.store, n, &original, &copied)
                              : write_stored(&pair->copy.store, n, &original);
        if (listener)
            listener(original.buffer.size);
    }

    buffer_free(&original.buffer);
    buffer_free(&copied.buffer);
    return result;
}

bool can_copy_as_stored(const struct dataset_pair *pair)
{
    return !pair->original.store.has_short_chunks &&
           filters_decode_alike(&pair->original.dataset.filters, &pair->copy.dataset.filters);
}

int copy_as_stored(const struct dataset_pair *pair, progress_listener listener)
{
    return visit_chunks(pair, false, listener);
}

int compare_as_stored(const struct dataset_pair *pair, progress_listener listener)
{
    if (pair->copy.store.chunks.count != pair->original.store.chunks.count &&
        pair->copy.dataset.fill.allocation == ALLOCATE_INCREMENTALLY)
        return fail("the copy differs in which chunks it has");
    return visit_chunks(pair, true, listener);
}

#include "rewrite/store.h"

#include "chunkio/stored.h"
#include "codec/codec.h"
#include "hdf5/objects.h"

static int check_size(const struct store *store, uint64_t number, uint64_t bytes)
{
    struct plain_sizes sizes = store_plain_sizes(store, number);

    if (bytes < sizes.to_last_element || bytes > sizes.whole)
        return fail("it holds %zu bytes, not %zu", bytes, sizes.whole);
    return 0;
}

static int check_listed(void *context, const struct listed_chunk *chunk)
{
    const struct store *store = context;
    if (!grid_has_place(&store->grid, chunk->at))
        return 0;

    uint64_t number = grid_number(&store->grid.counts, chunk->at);
    return check_size(store, number, chunk->bytes) ? store_blame_chunk(store, number) : 0;
}

int store_check_listed_sizes(const struct store *store)
{
    return h5_each_chunk(store->id, &store->grid.layout.chunk, check_listed, (void *)store);
}

/* The one filter that decides a chunk's size, or NULL if there are several. */
static const struct filter *only_codec(const struct filters *filters)
{
    const struct filter *codec = NULL;

    for (size_t i = 0; i < filters->count; i++) {
        int id = filters->items[i].id;
        if (id == FILTER_SHUFFLE || id == FILTER_FLETCHER32)
            continue;
        if (codec)
            return NULL;
        codec = &filters->items[i];
    }
    return codec;
}

/* Its size if it did not go through the codec, or the size that szip has put at its start; else
 * UNKNOWN. */
static uint64_t stated_bytes(const struct filters *filters, const struct filter *codec,
                             struct span stored, uint32_t skipped)
{
    size_t place = (size_t)(codec - filters->items);
    bool is_encoded = !(skipped >> place & 1);
    if (is_encoded && codec->id != FILTER_SZIP)
        return UNKNOWN;

    uint64_t bytes =
        is_encoded ? codec_functions(FILTER_SZIP)->stated_bytes(codec, stored) : stored.size;

    for (size_t i = 0; i < filters->count; i++) {
        bool is_outside_szip = is_encoded && i > place;
        if (is_outside_szip && filters->items[i].id == FILTER_SHUFFLE)
            return UNKNOWN;
        if (!is_outside_szip && !(skipped >> i & 1) && filters->items[i].id == FILTER_FLETCHER32)
            bytes -= FLETCHER32_BYTES;
    }
    return bytes;
}

int store_check_stated_size(const struct store *store, uint64_t number)
{
    const struct filter *codec = only_codec(&store->dataset->filters);
    if (!codec || (codec->id != FILTER_SZIP && codec->id < FIRST_PLUGIN_FILTER) ||
        store_skips_filters(store, number))
        return 0;

    uint64_t at[MAX_RANK];
    grid_place(&store->grid.counts, number, at);

    struct buffer stored = {0};
    uint32_t skipped;
    uint64_t bytes = UNKNOWN;
    int result = stored_fetch(&linked_hdf5, store->id, &store->grid.layout, at, &stored, &skipped);
    if (result == 0)
        bytes = stated_bytes(&store->dataset->filters, codec,
                             (struct span){stored.bytes, stored.size}, skipped);

    buffer_free(&stored);
    return bytes == UNKNOWN ? result : check_size(store, number, bytes);
}

int store_read_checked(const struct store *store, const struct box *box, int (*read)(void *context),
                       void *context)
{
    /* The size of variable-length values' addresses is not known, but HDF5 checks those. */
    const struct filters *filters = &store->dataset->filters;
    if (filters->count == 0 || store->dataset->type.variable_length)
        return read(context);

    struct overlap overlap;
    overlap_start(&overlap, &store->grid, box);
    uint64_t number = grid_number(&store->grid.counts, overlap.first);
    bool is_one_chunk = overlap_chunks(&overlap) == 1;

    uint64_t whole = store->grid.chunk_bytes;
    plugins_expect(filters, is_one_chunk ? store_plain_sizes(store, number)
                                         : (struct plain_sizes){whole, whole, whole});
    int result = read(context);
    plugins_stop_expecting();
    return result;
}

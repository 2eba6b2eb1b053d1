#include "h5rewrite/pair/pair.h"

#include "chunkio/stored.h"

#include <string.h>

#define CACHES_IN_MEMORY 3 /* one for each of the two, and as much for the values */

static int by_object(const void *key, const void *dataset)
{
    size_t a = *(const size_t *)key;
    size_t b = ((const struct surveyed_dataset *)dataset)->object;

    return (a > b) - (a < b);
}

struct surveyed_dataset *survey_find_dataset(const struct survey *survey, size_t object)
{
    if (survey->dataset_count == 0)
        return NULL;
    return bsearch(&object, survey->datasets, survey->dataset_count, sizeof *survey->datasets,
                   by_object);
}

int survey_blame(const struct survey *survey, size_t object)
{
    /* A failed system call has named its own file. */
    if (error_cause() != 0)
        return -1;
    return error_locate("'%s' in '%s'", survey->inventory.objects[object].path, survey->input);
}

int dataset_pair_open(struct dataset_pair *pair, hid_t original_file, hid_t copy_file,
                      struct object_pair objects, uint64_t cache_bytes)
{
    *pair = (struct dataset_pair){0};

    pair->original.id =
        open_inspected(original_file, objects.original, cache_bytes, &pair->original.dataset);
    if (pair->original.id < 0)
        return -1;

    pair->copy.id = open_inspected(copy_file, objects.copy, cache_bytes, &pair->copy.dataset);
    return pair->copy.id < 0 ? -1 : 0;
}

int dataset_pair_open_stores(struct dataset_pair *pair, bool is_written)
{
    struct paired_dataset *original = &pair->original;
    struct paired_dataset *copy = &pair->copy;

    if (store_open(&original->store, &original->dataset, original->id) ||
        store_open(&copy->store, &copy->dataset, copy->id) || store_find_chunks(&original->store))
        return -1;
    return is_written ? store_find_chunks(&copy->store) : 0;
}

int dataset_pair_prepare(struct dataset_pair *pair, const struct survey *survey,
                         const struct surveyed_dataset *surveyed, bool is_written)
{
    pair->surveyed = surveyed;
    pair->original.dataset.file = survey->input;
    pair->copy.dataset.file = survey->output;
    if (surveyed->transfer == TRANSFER_NOTHING)
        return 0;
    if (dataset_pair_open_stores(pair, is_written))
        return -1;

    /* The one that threads are to decode. */
    uint64_t memory_bytes = survey->options->resources.memory_bytes;
    if (surveyed->transfer == TRANSFER_RECHUNKED)
        return store_find_addresses(is_written ? &pair->copy.store : &pair->original.store,
                                    memory_bytes);
    if (surveyed->transfer == TRANSFER_AS_STORED && is_written &&
        pair->original.dataset.layout.filtered)
        return store_find_addresses(&pair->original.store, memory_bytes);
    return 0;
}

int dataset_pair_open_surveyed(struct dataset_pair *pair, const struct survey *survey,
                               const struct surveyed_dataset *surveyed, hid_t copy_file,
                               uint64_t copy_address, bool is_written)
{
    struct object_pair objects = {survey->inventory.objects[surveyed->object].address,
                                  copy_address};

    /* HDF5 looks values up one box at a time, and a box may take only a part of a chunk. */
    uint64_t cache_bytes = 0;
    if (surveyed->transfer == TRANSFER_BY_VALUE)
        cache_bytes = survey->options->resources.memory_bytes / CACHES_IN_MEMORY;

    if (dataset_pair_open(pair, survey->file, copy_file, objects, cache_bytes))
        return pair->original.id < 0 ? -1 : error_locate("in the copy");
    return dataset_pair_prepare(pair, survey, surveyed, is_written);
}

int dataset_pair_close(struct dataset_pair *pair, int result)
{
    store_close(&pair->original.store);
    store_close(&pair->copy.store);

    return H5_CLOSE(&pair->original.id, &pair->copy.id) ? -1 : result;
}

struct raw_chunk {
    struct buffer buffer;
    uint32_t skipped;
};

static int read_stored(const struct store *store, uint64_t number, struct raw_chunk *chunk)
{
    uint64_t at[MAX_RANK];
    grid_place(&store->grid.counts, number, at);

    chunk->buffer.size = 0;
    if (stored_fetch(&linked_hdf5, store->id, &store->grid.layout, at, &chunk->buffer,
                     &chunk->skipped))
        return store_blame_chunk(store, number);
    return 0;
}

static int write_stored(const struct store *store, uint64_t number, const struct raw_chunk *chunk)
{
    uint64_t at[MAX_RANK];
    grid_place(&store->grid.counts, number, at);

    struct span stored = {chunk->buffer.bytes, chunk->buffer.size};
    return stored_put(&linked_hdf5, store->id, store->dataset, at, stored, chunk->skipped);
}

static int compare_stored(const struct store *store, uint64_t number,
                          const struct raw_chunk *original, struct raw_chunk *copied)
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
    struct raw_chunk original = {0};
    struct raw_chunk copied = {0};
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

int dataset_pair_visit_values(struct value_visit *visit, const struct dataset_pair *pair,
                              const struct box *box, progress_listener listener)
{
    ARENA_SCOPE;
    const struct store *leading = visit->copy_leads ? &pair->copy.store : &pair->original.store;
    const struct store *other = visit->copy_leads ? &pair->original.store : &pair->copy.store;

    int result =
        value_reader_open(&visit->leading, leading) || value_reader_open(&visit->other, other) ? -1
                                                                                               : 0;
    if (result == 0)
        result = box ? values_visit_box(&visit->leading, box, visit->each, visit)
                     : values_visit_stored(&visit->leading, other, visit->each, visit, listener);

    int closed = value_reader_close(&visit->leading) | value_reader_close(&visit->other);
    return closed ? -1 : result;
}

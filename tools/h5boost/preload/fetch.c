#include "fetch.h"

#include "base/buffer.h"
#include "decoders.h"
#include "lock.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* No filter of ours makes more of a chunk than this. A larger size is damage. */
#define MOST_GROWTH 2
#define MOST_ADDED_BYTES (64 * KIB)

#define MOST_SPARE_BYTES (16 * MIB)

/* A dataset's record of its fetched chunks starts anew when it is this far beyond the cache. */
#define MOST_STALE_RECORDS 65536

struct stored_chunk {
    struct chunk_identity identity;
    struct buffer buffer;
    bool is_hole;
    uint64_t inside_bytes;
};

/* The buffer of a chunk that was in the cache already. Memory that is freed often goes back to the
 * system, and has to be faulted in again. The lock guards it. */
static struct buffer spare;

static herr_t note_missing(unsigned depth, const struct abi_error *error, void *is_missing)
{
    if (depth == 0 && error->description)
        *(bool *)is_missing = error_means_missing_chunk(error->description);
    return 0;
}

/* After a call has failed: 0 if that was only for a hole. Those that do not fail on one walk the
 * whole index in some versions. */
static int check_for_hole(const struct hdf5_library *library, struct stored_chunk *stored)
{
    if (library->H5Ewalk2(ABI_DEFAULT_STACK, ABI_WALK_UPWARD, note_missing, &stored->is_hole) < 0)
        return -1;
    return stored->is_hole ? 0 : -1;
}

static int read_stored_bytes(const struct read *read, const hsize_t *offset,
                             struct stored_chunk *stored)
{
    const struct hdf5_library *library = read->library;
    uint32_t *skipped = &stored->identity.skipped;
    size_t bytes = stored->identity.stored_bytes;

    herr_t result = library->H5Dread_chunk2
                        ? library->H5Dread_chunk2(read->id, ABI_DEFAULT_LIST, offset, skipped,
                                                  stored->buffer.bytes, &bytes)
                        : library->H5Dread_chunk(read->id, ABI_DEFAULT_LIST, offset, skipped,
                                                 stored->buffer.bytes);
    return result < 0 || bytes != stored->identity.stored_bytes ? -1 : 0;
}

/* With no lock. */
static int read_stored(const struct gathering *gathering, const uint64_t *at,
                       struct stored_chunk *stored)
{
    const struct served_dataset *dataset = gathering->dataset;
    const struct layout *layout = &dataset->grid.layout;
    size_t plain_bytes = dataset->grid.chunk_bytes;

    hsize_t offset[MAX_RANK];
    stored->inside_bytes = layout->element_bytes;
    for (unsigned i = 0; i < layout->chunk.rank; i++) {
        offset[i] = at[i] * layout->chunk.dim[i];
        stored->inside_bytes *= layout_inside(layout, i, at[i]);
    }

    const struct read *read = gathering->read;
    hsize_t bytes = 0;
    if (read->library->H5Dget_chunk_storage_size(read->id, offset, &bytes) < 0)
        return check_for_hole(read->library, stored);
    stored->is_hole = bytes == 0;
    if (stored->is_hole)
        return 0;
    if (bytes > MOST_GROWTH * plain_bytes + MOST_ADDED_BYTES)
        return -1;

    struct chunk_identity *identity = &stored->identity;
    *identity = (struct chunk_identity){
        .stored_bytes = bytes, .plain_bytes = plain_bytes, .filters = dataset->filters};
    if (!buffer_renew(&stored->buffer, bytes))
        return -1;

    /* With no filter, a hole that is in HDF5's cache has a size. */
    if (read_stored_bytes(read, offset, stored))
        return check_for_hole(read->library, stored);

    /* The mask does not show this. */
    if (layout->raw_edges && stored->inside_bytes < plain_bytes)
        identity->skipped = UINT32_MAX;

    XXH128_hash_t hash = XXH3_128bits(stored->buffer.bytes, bytes);
    identity->hash[0] = hash.low64;
    identity->hash[1] = hash.high64;
    return 0;
}

/* Takes the stored bytes over if they are new. */
static int find_or_add(struct stored_chunk *stored, struct fetched *fetched)
{
    fetched->chunk = cache_find(&stored->identity);
    if (fetched->chunk)
        return 0;

    uint8_t *fitted = realloc(stored->buffer.bytes, stored->buffer.size);
    if (!fitted)
        return -1;

    stored->buffer = (struct buffer){fitted, stored->buffer.size, stored->buffer.size};
    fetched->chunk = cache_add(&stored->identity, fitted, stored->inside_bytes);
    if (!fetched->chunk)
        return -1;

    stored->buffer = (struct buffer){0};
    fetched->is_new = true;
    if (!chunk_is_decoded(fetched->chunk))
        decoders_queue(fetched->chunk);
    return 0;
}

/* With no room for the record, the chunk is fetched again next time. */
static void record(struct served_dataset *dataset, uint64_t number, uint64_t serial)
{
    if (dataset->fetched.count > 2 * cache_chunk_count() + MOST_STALE_RECORDS)
        map_free(&dataset->fetched);

    uint64_t *value = map_at(&dataset->fetched, number);
    if (value)
        *value = serial;
}

int fetch_chunk(struct gathering *gathering, const uint64_t *at, struct fetched *fetched)
{
    struct served_dataset *dataset = gathering->dataset;
    uint64_t number = grid_number(&dataset->grid.counts, at);
    uint64_t serial = map_get(&dataset->fetched, number);

    *fetched = (struct fetched){.chunk = cache_find_serial(serial)};
    if (fetched->chunk || serial == SERIAL_OF_HOLE)
        return 0;

    decoders_catch_up(gathering);
    struct stored_chunk stored = {.buffer = spare};
    spare = (struct buffer){0};
    lock_release();
    int result = read_stored(gathering, at, &stored);
    lock_take();

    fetched->was_read = true;
    if (result == 0 && !stored.is_hole)
        result = find_or_add(&stored, fetched);
    if (result == 0)
        record(dataset, number, fetched->chunk ? fetched->chunk->serial : SERIAL_OF_HOLE);

    if (!spare.bytes && stored.buffer.capacity <= MOST_SPARE_BYTES)
        spare = stored.buffer;
    else
        buffer_free(&stored.buffer);
    return result;
}

#include "h5boost/preload/gather/internal.h"

#include "base/buffer.h"
#include "h5boost/preload/process/process.h"
#include "preload/independent.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define MOST_SPARE_BYTES (16 * MIB)

struct arriving_chunk {
    uint64_t at[MAX_RANK];
    struct chunk_identity identity;
    struct buffer buffer;
    bool is_ahead, may_be_stale_in_hdf5;
    bool is_hole, was_read;
    uint64_t inside_bytes;
};

/* The buffer of a chunk that was in the cache already. Memory that is freed often goes back to the
 * system, and has to be faulted in again. The lock guards it. */
static struct buffer spare;

static int find_stored_bytes(const struct gathering *gathering, struct arriving_chunk *stored,
                             uint64_t *bytes)
{
    const struct hdf5_calls *calls = &gathering->read->library->calls;
    hid_t id = gathering->read->id;
    int found = stored_look_up(calls, id, &gathering->dataset->grid.layout, stored->at, bytes);
    if (found < 0)
        return -1;

    /* A size of 0 is the answer where no chunk has been written. Elsewhere it is damage. */
    stored->is_hole = *bytes == 0;
    return found && stored->is_hole && calls->H5Dget_storage_size(id) > 0 ? -1 : 0;
}

struct lookup {
    const struct gathering *gathering;
    struct arriving_chunk *stored;
    uint64_t *bytes;
    int result;
};

static void look_up_without_file(void *context)
{
    struct lookup *lookup = context;
    const struct served_dataset *dataset = lookup->gathering->dataset;

    *dataset->hdf5_descriptor = -1;
    lookup->result = find_stored_bytes(lookup->gathering, lookup->stored, lookup->bytes);
    *dataset->hdf5_descriptor = dataset->file.descriptor;
}

/* HDF5 keeps each node of the index that it loads, whatever is written later, and has no call to
 * ask whether it has one. So for a chunk that the program has yet to ask for, its driver is left
 * without a descriptor. The lookup then fails unless the nodes are there already. */
static int look_up(const struct gathering *gathering, struct arriving_chunk *stored,
                   uint64_t *bytes)
{
    if (!stored->is_ahead)
        return find_stored_bytes(gathering, stored, bytes);

    struct lookup lookup = {gathering, stored, bytes, .result = -1};
    independent_exclusively(gathering->read->library, gathering->read->id, look_up_without_file,
                            &lookup);
    return lookup.result;
}

/* The size so far may be from HDF5's chunk cache, and the read takes the one in the index. They
 * differ where the file has changed, so there is room for any, and it is asked for again. */
static int read_after_hdf5(const struct read *read, const struct grid *grid,
                           struct arriving_chunk *stored)
{
    const struct hdf5_calls *calls = &read->library->calls;
    size_t room = most_stored_bytes(&grid->layout);
    uint64_t bytes;
    if (!buffer_renew(&stored->buffer, room) ||
        stored_read(calls, read->id, &grid->layout, stored->at, stored->buffer.bytes, &room,
                    &stored->identity.skipped) ||
        stored_look_up(calls, read->id, &grid->layout, stored->at, &bytes) < 0)
        return -1;
    if (bytes == 0 || bytes > stored->buffer.size)
        return -1;

    stored->identity.stored_bytes = stored->buffer.size = bytes;
    return 0;
}

static int read_filtered(const struct read *read, const struct grid *grid, const struct box *inside,
                         struct arriving_chunk *stored)
{
    uint32_t *skipped = &stored->identity.skipped;
    size_t bytes = stored->buffer.size;

    if (stored->may_be_stale_in_hdf5) {
        if (read_after_hdf5(read, grid, stored))
            return -1;
    } else if (stored_read(&read->library->calls, read->id, &grid->layout, stored->at,
                           stored->buffer.bytes, &bytes, skipped) ||
               bytes != stored->buffer.size) {
        return -1;
    }

    /* The mask does not show this. */
    if (grid->layout.raw_edges && grid_box_is_partial(grid, inside))
        *skipped = UINT32_MAX;

    XXH128_hash_t hash = XXH3_128bits(stored->buffer.bytes, stored->buffer.size);
    stored->identity.hash[0] = hash.low64;
    stored->identity.hash[1] = hash.high64;
    return 0;
}

/* For these HDF5 gives the size that a chunk should have, but H5Dread_chunk moves as many bytes as
 * the index says. In a damaged file that would overrun the buffer. */
static int read_unfiltered(const struct read *read, const struct grid *grid,
                           const struct box *inside, struct arriving_chunk *stored)
{
    if (stored->buffer.size != grid->chunk_bytes)
        return -1;

    /* There is no decoding to save, so it is not hashed, and matches no other chunk. */
    static _Atomic uint64_t fetches;
    stored->identity.hash[0] = ++fetches;
    return read_box_by_hdf5(read, inside, &grid->layout.chunk, stored->buffer.bytes);
}

/* With no lock. */
static int read_stored(const struct gathering *gathering, uint64_t number,
                       struct arriving_chunk *stored)
{
    const struct read *read = gathering->read;
    const struct grid *grid = &gathering->dataset->grid;
    struct box inside;
    grid_box(grid, number, &inside);

    uint64_t bytes = 0;
    grid_place(&grid->counts, number, stored->at);
    if (look_up(gathering, stored, &bytes))
        return -1;

    /* HDF5's chunk cache remembers holes too. */
    if (stored->is_hole && stored->may_be_stale_in_hdf5 && grid->layout.filtered) {
        evict_chunk(read, grid, number);
        if (look_up(gathering, stored, &bytes))
            return -1;
    }
    if (stored->is_hole)
        return 0;
    if (bytes > most_stored_bytes(&grid->layout) || !buffer_renew(&stored->buffer, bytes))
        return -1;

    struct chunk_identity *identity = &stored->identity;
    stored->was_read = true;
    identity->stored_bytes = bytes;
    identity->plain_bytes = grid->chunk_bytes;
    identity->filters = gathering->dataset->filters;
    stored->inside_bytes = shape_elements(&inside.size) * grid->layout.element_bytes;
    return grid->layout.filtered ? read_filtered(read, grid, &inside, stored)
                                 : read_unfiltered(read, grid, &inside, stored);
}

/* Takes the stored bytes over if they are new. */
static int find_or_add(struct arriving_chunk *stored, struct fetched *fetched)
{
    fetched->chunk = cache_find(&stored->identity);
    if (fetched->chunk)
        return 0;

    uint8_t *fitted = realloc(stored->buffer.bytes, stored->buffer.size);
    if (!fitted)
        return -1;

    stored->buffer = (struct buffer){fitted, stored->buffer.size, stored->buffer.size};
    fetched->chunk = cache_add(&stored->identity, fitted, stored->inside_bytes, stored->is_ahead);
    if (!fetched->chunk)
        return -1;

    stored->buffer = (struct buffer){0};
    fetched->is_new = true;
    if (!chunk_is_decoded(fetched->chunk))
        decoders_queue(fetched->chunk);
    return 0;
}

int fetch_chunk(struct gathering *gathering, uint64_t number, bool is_ahead,
                struct fetched *fetched)
{
    struct served_dataset *dataset = gathering->dataset;
    struct history *history = dataset->history;
    uint64_t serial = history_current_serial(history, number);

    *fetched = (struct fetched){.chunk = cache_find_serial(serial)};
    if (fetched->chunk || serial == SERIAL_OF_HOLE)
        return 0;

    decoders_catch_up(&gathering->recipient);
    if (!dataset->grid.layout.filtered)
        history_before_hdf5_fetch(gathering->read, dataset, number);

    struct arriving_chunk stored = {
        .buffer = spare, .is_ahead = is_ahead, .may_be_stale_in_hdf5 = history->hdf5_may_be_stale};
    spare = (struct buffer){0};
    lock_release();
    int result = read_stored(gathering, number, &stored);
    lock_take();

    fetched->was_read = stored.was_read;
    if (result == 0 && !stored.is_hole)
        result = find_or_add(&stored, fetched);
    history->decodes += fetched->is_new;
    if (fetched->is_new && cache_has_been_full() && map_get(&history->fetched, number)) {
        dataset->gain.refetches++;
        gathering->refetches++;
    }
    if (result == 0)
        history_record_fetch(history, gathering->era, number,
                             fetched->chunk ? fetched->chunk->serial : SERIAL_OF_HOLE);

    if (!spare.bytes && stored.buffer.capacity <= MOST_SPARE_BYTES)
        spare = stored.buffer;
    else
        buffer_free(&stored.buffer);
    return result;
}

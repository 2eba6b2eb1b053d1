#include "h5boost/preload/gather/internal.h"

#include "base/buffer.h"
#include "h5boost/preload/process/process.h"
#include "preload/independent.h"

#include <stdlib.h>

#define MOST_SPARE_BYTES (16 * MIB)

struct arriving_chunk {
    uint64_t number;
    uint64_t at[MAX_RANK];
    struct chunk_identity identity;
    struct buffer buffer;
    bool is_ahead, may_be_stale_in_hdf5;
    bool is_hole, was_read;
};

/* The buffer of a chunk that was in the cache already. Memory that is freed often goes back to the
 * system, and has to be faulted in again. The lock guards it. */
static struct buffer spare;

int fetch_size(struct gathering *gathering, const uint64_t *at, uint64_t *bytes)
{
    const struct hdf5_calls *calls = &gathering->read->library->calls;
    hid_t id = gathering->read->id;
    int found = stored_look_up(calls, id, &gathering->dataset->grid.layout, at, bytes);
    if (found <= 0 || *bytes > 0)
        return found < 0 ? -1 : 0;

    /* A size of 0 is the answer where no chunk has been stored, though HDF5's cache may have some
     * that are about to be. Elsewhere it is damage. */
    gathering->has_doubtful_holes |= gathering->dataset->is_writable;
    return gathering->dataset->is_writable || calls->H5Dget_storage_size(id) > 0 ? -1 : 0;
}

struct chunk_identity fetch_identity(const struct served_dataset *dataset, uint64_t number,
                                     size_t stored_bytes, uint32_t skipped)
{
    const struct grid *grid = &dataset->grid;

    /* The mask does not show this. */
    if (grid->layout.raw_edges) {
        struct box inside;
        grid_box(grid, number, &inside);
        skipped = grid_box_is_partial(grid, &inside) ? UINT32_MAX : skipped;
    }

    return (struct chunk_identity){.stored_bytes = stored_bytes,
                                   .plain_bytes = grid->chunk_bytes,
                                   .filters = dataset->filters,
                                   .skipped = skipped};
}

struct lookup {
    struct gathering *gathering;
    const uint64_t *at;
    uint64_t *bytes;
    int result;
};

static void look_up_without_file(void *context)
{
    struct lookup *lookup = context;
    const struct served_dataset *dataset = lookup->gathering->dataset;

    *dataset->hdf5_descriptor = -1;
    lookup->result = fetch_size(lookup->gathering, lookup->at, lookup->bytes);
    *dataset->hdf5_descriptor = dataset->file.descriptor;
}

/* HDF5 keeps each node of the index that it loads, whatever another process writes later, and has
 * no call to ask whether it has one. So for a chunk that the program has yet to ask for, its driver
 * is left without a descriptor. The lookup then fails unless the nodes are there already. */
static int look_up(struct gathering *gathering, const struct arriving_chunk *stored,
                   uint64_t *bytes)
{
    if (!stored->is_ahead || gathering->dataset->is_writable)
        return fetch_size(gathering, stored->at, bytes);

    struct lookup lookup = {gathering, stored->at, bytes, .result = -1};
    independent_exclusively(gathering->read->library, look_up_without_file, &lookup);
    return lookup.result;
}

/* The size so far may be from HDF5's chunk cache, and the read takes the one in the index. They
 * differ where the file has changed, so there is room for any, and it is asked for again. */
static int read_after_hdf5(const struct read *read, const struct grid *grid,
                           struct arriving_chunk *stored, uint32_t *skipped)
{
    const struct hdf5_calls *calls = &read->library->calls;
    size_t room = most_stored_bytes(&grid->layout);
    uint64_t bytes;
    if (!buffer_renew(&stored->buffer, room) ||
        stored_read(calls, read->id, &grid->layout, stored->at, stored->buffer.bytes, &room,
                    skipped) ||
        stored_look_up(calls, read->id, &grid->layout, stored->at, &bytes) < 0)
        return -1;
    if (bytes == 0 || bytes > stored->buffer.size)
        return -1;

    stored->buffer.size = bytes;
    return 0;
}

static int read_filtered(const struct read *read, const struct served_dataset *dataset,
                         struct arriving_chunk *stored)
{
    const struct grid *grid = &dataset->grid;
    size_t bytes = stored->buffer.size;
    uint32_t skipped;

    if (stored->may_be_stale_in_hdf5) {
        if (read_after_hdf5(read, grid, stored, &skipped))
            return -1;
    } else if (stored_read(&read->library->calls, read->id, &grid->layout, stored->at,
                           stored->buffer.bytes, &bytes, &skipped) ||
               bytes != stored->buffer.size) {
        return -1;
    }

    stored->identity = fetch_identity(dataset, stored->number, stored->buffer.size, skipped);
    identity_hash(&stored->identity, stored->buffer.bytes);
    return 0;
}

/* For these HDF5 gives the size that a chunk should have, but H5Dread_chunk moves as many bytes as
 * the index says. In a damaged file that would overrun the buffer. */
static int read_unfiltered(const struct read *read, const struct served_dataset *dataset,
                           struct arriving_chunk *stored)
{
    const struct grid *grid = &dataset->grid;
    if (stored->buffer.size != grid->chunk_bytes)
        return -1;

    /* There is no decoding to save, so it is not hashed, and matches no other chunk. */
    static _Atomic uint64_t fetches;
    stored->identity = fetch_identity(dataset, stored->number, grid->chunk_bytes, 0);
    stored->identity.hash[0] = ++fetches;

    struct box inside;
    grid_box(grid, stored->number, &inside);
    return read_box_by_hdf5(read, &inside, &grid->layout.chunk, stored->buffer.bytes);
}

/* With no lock. */
static int read_stored(struct gathering *gathering, struct arriving_chunk *stored)
{
    const struct read *read = gathering->read;
    const struct grid *grid = &gathering->dataset->grid;

    uint64_t bytes = 0;
    grid_place(&grid->counts, stored->number, stored->at);
    if (look_up(gathering, stored, &bytes))
        return -1;

    /* HDF5's chunk cache remembers holes too. */
    if (bytes == 0 && stored->may_be_stale_in_hdf5 && grid->layout.filtered) {
        evict_chunk(read, grid, stored->number);
        if (look_up(gathering, stored, &bytes))
            return -1;
    }

    stored->is_hole = bytes == 0;
    if (stored->is_hole)
        return 0;
    if (bytes > most_stored_bytes(&grid->layout) || !buffer_renew(&stored->buffer, bytes))
        return -1;

    stored->was_read = true;
    return grid->layout.filtered ? read_filtered(read, gathering->dataset, stored)
                                 : read_unfiltered(read, gathering->dataset, stored);
}

/* Takes the stored bytes over if they are new. */
static int find_or_add(const struct grid *grid, struct arriving_chunk *stored,
                       struct fetched *fetched)
{
    fetched->chunk = cache_find(&stored->identity);
    if (fetched->chunk)
        return 0;

    uint8_t *fitted = realloc(stored->buffer.bytes, stored->buffer.size);
    if (!fitted)
        return -1;

    struct box inside;
    grid_box(grid, stored->number, &inside);
    stored->buffer = (struct buffer){fitted, stored->buffer.size, stored->buffer.size};
    fetched->chunk =
        cache_add(&stored->identity, fitted,
                  shape_elements(&inside.size) * grid->layout.element_bytes, stored->is_ahead);
    if (!fetched->chunk)
        return -1;

    stored->buffer = (struct buffer){0};
    fetched->is_new = true;
    if (!chunk_is_decoded(fetched->chunk))
        decoders_queue(fetched->chunk);
    return 0;
}

static int admit(struct gathering *gathering, struct arriving_chunk *stored,
                 struct fetched *fetched)
{
    struct served_dataset *dataset = gathering->dataset;
    struct history *history = dataset->history;

    *fetched = (struct fetched){.was_read = stored->was_read};
    if (!stored->is_hole && find_or_add(&dataset->grid, stored, fetched))
        return -1;

    history->decodes += fetched->is_new;
    if (fetched->is_new && cache_has_been_full() && map_get(&history->fetched, stored->number)) {
        dataset->gain.refetches++;
        gathering->refetches++;
    }
    history_record_fetch(history, gathering->era, stored->number,
                         fetched->chunk ? fetched->chunk->serial : SERIAL_OF_HOLE);
    return 0;
}

static int fetch_through_hdf5(struct gathering *gathering, uint64_t number, bool is_ahead,
                              struct fetched *fetched)
{
    struct served_dataset *dataset = gathering->dataset;
    uint64_t serial = history_current_serial(dataset->history, number);

    *fetched = (struct fetched){.chunk = cache_find_serial(serial)};
    if (fetched->chunk || serial == SERIAL_OF_HOLE)
        return 0;

    decoders_catch_up(&gathering->recipient);
    if (!dataset->grid.layout.filtered)
        history_before_hdf5_fetch(gathering->read, dataset, number);

    struct arriving_chunk stored = {.number = number,
                                    .buffer = spare,
                                    .is_ahead = is_ahead,
                                    .may_be_stale_in_hdf5 = dataset->history->hdf5_may_be_stale};
    spare = (struct buffer){0};
    lock_release();
    int result = read_stored(gathering, &stored);
    lock_take();

    fetched->was_read = stored.was_read;
    if (result == 0)
        result = admit(gathering, &stored, fetched);

    if (!spare.bytes && stored.buffer.capacity <= MOST_SPARE_BYTES)
        spare = stored.buffer;
    else
        buffer_free(&stored.buffer);
    return result;
}

int fetch_ahead(struct gathering *gathering, uint64_t number, struct fetched *fetched)
{
    return fetch_through_hdf5(gathering, number, true, fetched);
}

int fetch_planned(struct gathering *gathering, struct planned_chunk *planned,
                  struct fetched *fetched)
{
    struct requested_chunk *request = &planned->request;
    if (!planned->is_hole && !request->stored)
        return fetch_through_hdf5(gathering, planned->number, false, fetched);

    struct arriving_chunk stored;
    stored.number = planned->number;
    stored.is_ahead = false;
    stored.is_hole = planned->is_hole;
    stored.was_read = !planned->is_hole;
    if (stored.is_hole)
        return admit(gathering, &stored, fetched);
    if (!request->has_arrived)
        return -1;

    decoders_catch_up(&gathering->recipient);
    size_t bytes = request->identity.stored_bytes;
    stored.identity = request->identity;
    stored.buffer = (struct buffer){request->stored, bytes, bytes};
    request->stored = NULL;

    int result = admit(gathering, &stored, fetched);
    buffer_free(&stored.buffer);
    return result;
}

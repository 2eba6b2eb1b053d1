#include "h5boost/preload/gather/internal.h"

#include "base/memory.h"
#include "h5boost/preload/process/process.h"

#define MOST_PLANNED_CHUNKS 1024
#define MEMORY_DIVISOR 8 /* requested bytes take at most this share of what the cache may */

/* For those, remembering the hash costs far less than fetching again. */
static bool has_large_chunks(const struct served_dataset *dataset)
{
    return dataset->grid.chunk_bytes >= LEAST_SHARED_BYTES;
}

void plan_start(struct plan *plan, struct gathering *gathering)
{
    const struct served_dataset *dataset = gathering->dataset;
    size_t room = min_u64(gathering->placement->chunks, MOST_PLANNED_CHUNKS);
    bool may_request = dataset->hdf5_descriptor && dataset->grid.layout.filtered &&
                       can_locate(gathering->read->library);
    struct planned_chunk *ring = may_request && room > 1 ? malloc(room * sizeof *ring) : NULL;

    /* Field by field, since clearing all of it would show in the time of a small read. */
    plan->gathering = gathering;
    plan->has_more = true;
    plan->makes_requests = ring || (may_request && has_large_chunks(dataset));
    plan->ring = ring ? ring : &plan->only;
    plan->room = ring ? room : 1;
    plan->planned = plan->taken = plan->requests = plan->bytes = 0;
    plan->latest = NULL;
    pieces_first(&gathering->placement->pieces, plan->at);
}

static void queue_latest(struct plan *plan)
{
    if (!plan->latest)
        return;

    plan->gathering->requests++;
    count(COUNT_REQUESTS, 1);
    requests_queue(plan->latest);
    plan->latest = NULL;
}

static void add_request(struct plan *plan, struct requested_chunk *chunk)
{
    uint64_t bytes = chunk->identity.stored_bytes;
    bool joins =
        plan->latest &&
        plan->latest_end->offset + plan->latest_end->identity.stored_bytes == chunk->offset &&
        chunk->offset + bytes - plan->latest->offset <= requests_joined_bytes();

    if (joins) {
        plan->latest_end->neighbour = chunk;
    } else {
        queue_latest(plan);
        plan->latest = chunk;
        plan->requests++;
    }

    plan->latest_end = chunk;
    plan->bytes += bytes;
    plan->gathering->requested_bytes += bytes;
    count(COUNT_REQUESTED, 1);
}

/* With no lock. In doubt it leaves the chunk to be fetched through HDF5. Where HDF5's cache may be
 * stale, so may a hole or a size that comes from there. */
static bool locate(const struct plan *plan, bool may_be_stale, struct planned_chunk *planned)
{
    const struct served_dataset *dataset = plan->gathering->dataset;
    uint64_t most_bytes = most_stored_bytes(&dataset->grid.layout), bytes;
    if (fetch_size(plan->gathering, plan->at, &bytes) || bytes > most_bytes)
        return false;

    planned->is_hole = bytes == 0 && !may_be_stale;
    struct buffer room = {0};
    struct chunk_location location;
    if (bytes == 0 || !buffer_renew(&room, may_be_stale ? most_bytes : bytes))
        return false;

    uint8_t *fitted = locate_chunk(plan->gathering->read, &dataset->grid, plan->at, room, &location)
                          ? realloc(room.bytes, location.bytes)
                          : NULL;
    if (!fitted) {
        buffer_free(&room);
        return false;
    }

    planned->request = (struct requested_chunk){
        .identity = fetch_identity(dataset, planned->number, location.bytes, location.skipped),
        .stored = fitted,
        .descriptor = dataset->file.descriptor,
        .offset = location.offset,
    };
    return true;
}

/* Whether the cache has what lies there, from an earlier open of the unchanged file. */
static bool is_known(const struct gathering *gathering, struct planned_chunk *planned)
{
    struct requested_chunk *request = &planned->request;
    const struct cached_chunk *chunk =
        has_large_chunks(gathering->dataset) && stamp_recall_hash(gathering->stamp, request)
            ? cache_find(&request->identity)
            : NULL;
    if (!chunk)
        return false;

    history_record_fetch(gathering->dataset->history, gathering->era, planned->number,
                         chunk->serial);
    free(request->stored);
    request->stored = NULL;
    return true;
}

static void request(struct plan *plan, struct planned_chunk *planned)
{
    struct served_dataset *dataset = plan->gathering->dataset;
    uint64_t serial = history_current_serial(dataset->history, planned->number);
    if (cache_find_serial(planned->held_serial) || cache_find_serial(serial))
        return;

    bool may_be_stale = dataset->history->hdf5_may_be_stale, is_located = false;
    if (serial != SERIAL_OF_HOLE) {
        lock_release();
        is_located = locate(plan, may_be_stale, planned);
        lock_take();
    }

    /* What HDF5's cache would hold from here on is not known after a hole. */
    if (!is_located)
        held_lose_track(&dataset->held);
    else if (!is_known(plan->gathering, planned))
        add_request(plan, &planned->request);
}

static void plan_one(struct plan *plan)
{
    struct served_dataset *dataset = plan->gathering->dataset;
    const struct pieces *pieces = &plan->gathering->placement->pieces;
    const struct grid *grid = &dataset->grid;
    struct planned_chunk *planned = &plan->ring[plan->planned++ % plan->room];

    planned->number = grid_number(&grid->counts, plan->at);
    planned->bytes = piece_elements(pieces, plan->at) * grid->layout.element_bytes;
    planned->held_serial = held_visit(&dataset->held, grid, plan->at, planned->bytes);
    planned->is_hole = false;
    planned->request.stored = NULL;

    if (plan->makes_requests)
        request(plan, planned);
    plan->has_more = pieces_next(pieces, plan->at);
}

/* While chunks come from the cache, looking further would only hold them up. */
static bool wants_more(const struct plan *plan)
{
    if (!plan->has_more || plan->planned - plan->taken == plan->room)
        return false;
    if (plan->planned == plan->taken)
        return true;
    return plan->requests > 0 && plan->requests <= requests_depth() &&
           plan->bytes <= cache_limit_bytes() / MEMORY_DIVISOR;
}

/* Frees what has not been taken over. */
static void drop_previous(struct plan *plan)
{
    if (plan->taken == 0)
        return;

    struct requested_chunk *previous = &plan->ring[(plan->taken - 1) % plan->room].request;
    free(previous->stored);
    previous->stored = NULL;
}

struct planned_chunk *plan_next(struct plan *plan)
{
    drop_previous(plan);
    while (wants_more(plan))
        plan_one(plan);
    if (plan->planned == plan->taken)
        return NULL;

    struct planned_chunk *planned = &plan->ring[plan->taken++ % plan->room];
    struct requested_chunk *request = &planned->request;
    if (!plan->has_more || request == plan->latest)
        queue_latest(plan);
    if (!request->stored)
        return planned;

    plan->bytes -= request->identity.stored_bytes;
    if (request->state != REQUEST_IS_NEW) {
        plan->requests--;
        requests_await(request, &plan->gathering->recipient);
    }
    if (request->has_arrived && has_large_chunks(plan->gathering->dataset))
        stamp_note_hash(plan->gathering->stamp, request);
    return planned;
}

void plan_end(struct plan *plan)
{
    drop_previous(plan);

    /* A request comes before the chunks that it fills. */
    for (size_t i = plan->taken; i < plan->planned; i++) {
        struct requested_chunk *request = &plan->ring[i % plan->room].request;
        if (request->stored)
            requests_withdraw(request);
        free(request->stored);
    }

    if (plan->ring != &plan->only)
        free(plan->ring);
}

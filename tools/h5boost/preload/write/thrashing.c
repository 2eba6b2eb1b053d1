/* Finding out how many chunks are being filled in parts, from those that HDF5 has to read back. */
#include "h5boost/preload/write/internal.h"

#include "access/boost_rules.h"
#include "h5boost/preload/process/process.h"

#define SLOTS_PER_FILLING_CHUNK 64
#define MOST_SLOTS_PER_CHUNK 4096
#define MOST_WATCHED_CHUNKS MIB

/* A request to the file takes as long as a copy of so many bytes. */
#define REQUEST_BYTES (4 * KIB)

bool is_scattered(const struct look *look)
{
    const struct selection *selection = &look->placement.file.selection;
    const struct grid *grid = &look->output->grid;
    uint64_t run = 1;

    for (unsigned i = selection->rank; selection->kind == SELECT_REGULAR && i-- > 0;) {
        run *= min_u64(selection->axis[i].block, grid->layout.chunk.dim[i]);
        if (selection->axis[i].block < grid->layout.chunk.dim[i])
            break;
    }
    return selection->kind != SELECT_BLOCKS &&
           selection->elements / run * REQUEST_BYTES >= look->placement.chunks * grid->chunk_bytes;
}

/* Of the chunks that a write covers in part. */
struct visits {
    uint64_t first, again;
    uint64_t longest_absence; /* in loads of other chunks */
};

static struct visits note_visits(const struct look *look, uint64_t loads)
{
    const struct pieces *pieces = &look->placement.pieces;
    struct output *output = look->output;
    uint64_t whole = shape_elements(&output->grid.layout.chunk), at[MAX_RANK];
    struct visits visits = {0};

    if (output->filling.loads_at.count > MOST_WATCHED_CHUNKS)
        map_free(&output->filling.loads_at);
    pieces_first(pieces, at);
    do {
        uint64_t *then = piece_elements(pieces, at) == whole
                             ? NULL
                             : map_at(&output->filling.loads_at, chunk_key(output, at));
        if (then && *then)
            visits.longest_absence = max_u64(visits.longest_absence, loads - *then);
        if (then) {
            ++*(*then ? &visits.again : &visits.first);
            *then = loads;
        }
    } while (pieces_next(pieces, at));
    return visits;
}

/* Where the cache was large enough, its chunks must have met in their slots. */
static void make_way(struct output *output, uint64_t chunks, bool was_full)
{
    struct filling *filling = &output->filling;
    uint64_t capacity = capacity_of(output, output->cache->most_bytes);
    uint64_t slots = max_u64(filling->slots, SLOTS_PER_FILLING_CHUNK * chunks);

    if (chunks <= capacity && was_full && filling->chunks > 0)
        chunks = filling->chunks + ceil_div(filling->chunks, 2);
    else if (chunks <= capacity && !was_full)
        slots = max_u64(slots, 2 * output->cache->slot_count);
    chunks = max_u64(chunks, filling->chunks);

    /* What it has dropped so far has to be read back once more in any case. */
    map_free(&filling->loads_at);
    filling->returns = 0;
    filling->is_hopeless =
        slots > MOST_SLOTS_PER_CHUNK * max_u64(chunks, USUAL_SLOTS) ||
        capped_product(chunks, output->grid.chunk_bytes) >
            output->room.own.bytes + boost_bytes_for_hdf5(settings_memory_bytes());
    if (filling->is_hopeless) {
        count_once(output, COUNT_LACKED_MEMORY);
        return;
    }

    filling->chunks = chunks;
    filling->slots = slots;
}

void thrashing_watch(const struct look *look)
{
    struct output *output = look->output;
    struct filling *filling = &output->filling;
    const struct abi_chunk_cache *before = &look->before, *now = output->cache;
    const struct placement *placement = &look->placement;
    bool has_its_room = capacity_of(output, now->most_bytes) >= filling->chunks;
    bool is_bypassed = !output->grid.layout.filtered && now->most_bytes < output->grid.chunk_bytes;

    uint64_t misses = now->misses - before->misses;
    uint64_t loads = is_bypassed ? placement->chunks * is_scattered(look)
                                 : misses + (now->new_chunks - before->new_chunks);
    if (loads == 0 || !has_its_room || placement->chunks > MOST_WATCHED_CHUNKS ||
        filling->is_hopeless || placement->bytes == placement->chunks * output->grid.chunk_bytes)
        return;

    struct visits visits =
        note_visits(look, 1 + filling->bypassed + before->misses + before->new_chunks);
    filling->bypassed += is_bypassed ? loads : 0;
    if (!is_bypassed && misses == 0)
        return;

    uint64_t chunks = max_u64(visits.first + visits.again,
                              min_u64(visits.longest_absence, filling->loads_at.count));
    filling->returns += min_u64(visits.again, loads - min_u64(loads, visits.first));
    if (filling->returns > 0 && 2 * filling->returns >= chunks)
        make_way(output, chunks, (uint64_t)now->chunks >= capacity_of(output, now->most_bytes));
}

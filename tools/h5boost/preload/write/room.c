/* A dataset's cache gets more room for three reasons:
 *
 * - While a write of several chunks lasts, so that other threads have some to work on.
 * - Between writes, for the latest chunks, so that they are compressed while the program computes.
 * - Between writes, for chunks that are filled in parts, once HDF5 has had to read some back.
 *
 * The last two put off the error of a full disk, maybe until a close. So they are never for an id's
 * first write, and they end at the dataset's last element and wherever the disk could run out.
 *
 * No size depends on --threads, the affinity or the clock, since the order of the chunks in the
 * file would. */
#include "h5boost/preload/write/internal.h"

#include "access/boost_rules.h"
#include "h5boost/preload/process/process.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

/* For compressing ahead: two chunks for each of the machine's processors and one more, within these
 * limits. More would only be fresh memory to fault in. The bytes do not hold for the fewest. */
#define FEWEST_AHEAD_CHUNKS 3
#define MOST_AHEAD_CHUNKS 32
#define LEAST_AHEAD_BYTES_HELD MIB
#define MOST_AHEAD_BYTES (64 * MIB)

#define ENTRY_BYTES 400 /* what HDF5 keeps of a chunk besides its elements */
#define SLOTS_PER_FILLING_CHUNK 64
#define MOST_SLOTS_PER_CHUNK 4096

/* The disk must have room for twice what is held back, and these bytes. It is asked again after so
 * many have been written, and the system's memory after so many of those checks. */
#define SPARE_DISK_BYTES (64 * MIB)
#define BYTES_PER_CHECK (4 * MIB)
#define CHECKS_PER_MEMORY_CHECK 16

/* A request to the file takes as long as a copy of so many bytes. */
#define REQUEST_BYTES (4 * KIB)

#define MOST_WATCHED_CHUNKS MIB

static uint64_t all_added_bytes; /* the lock guards it */

static uint64_t capacity_of(const struct output *output, uint64_t bytes)
{
    return bytes / output->grid.chunk_bytes;
}

static uint64_t own_capacity(const struct output *output)
{
    return capacity_of(output, output->room.own.bytes);
}

static void count_once(struct output *output, enum counter counter)
{
    unsigned bit = 1U << (counter - COUNT_KEPT_AHEAD);

    count(counter, !(output->room.counted & bit));
    output->room.counted |= bit;
}

/* ---- The cache's size. */

static uint64_t added_bytes_for(const struct output *output, uint64_t chunks, uint64_t slots)
{
    uint64_t added = chunks - min_u64(chunks, own_capacity(output));

    return added * (output->grid.chunk_bytes + ENTRY_BYTES) +
           (slots - output->room.own.slots) * sizeof(void *);
}

/* The most chunks, up to so many, that there is memory for with so many slots. */
static uint64_t affordable(const struct output *output, uint64_t chunks, uint64_t slots)
{
    lock_take();
    uint64_t bytes = output->room.added_bytes + cache_bytes_left_for_hdf5();
    lock_release();

    uint64_t slot_bytes = added_bytes_for(output, 0, slots);
    if (slot_bytes > bytes)
        return 0;
    return min_u64(chunks, own_capacity(output) +
                               (bytes - slot_bytes) / (output->grid.chunk_bytes + ENTRY_BYTES));
}

static bool account_for(struct output *output, uint64_t bytes)
{
    lock_take();
    bool has_room = bytes <= output->room.added_bytes + cache_bytes_left_for_hdf5();
    if (has_room && bytes != output->room.added_bytes) {
        all_added_bytes += bytes - output->room.added_bytes;
        output->room.added_bytes = bytes;
        cache_set_aside(ASIDE_WRITE_CACHES, all_added_bytes);
    }
    lock_release();
    return has_room;
}

static void set_capacity(struct output *output, uint64_t chunks)
{
    if (account_for(output, added_bytes_for(output, chunks, output->cache->slot_count)))
        output->cache->most_bytes =
            max_u64(output->room.own.bytes, chunks * output->grid.chunk_bytes);
}

struct eviction {
    struct storing storing;
    struct output *output;
    enum feeding feeding;
};

static void feed_eviction(struct storing *storing)
{
    const struct eviction *eviction = (const void *)storing;

    feed_while_storing(eviction->output, eviction->feeding);
}

/* As HDF5 does, it spares the chunks that are being filled. With another driver it stops at a
 * failure, since Python's must not be called while its exception is pending. */
static bool evict_down_to(struct output *output, uint64_t chunks)
{
    struct eviction eviction = {{true, feed_eviction}, output, FEED_FINISHED};
    struct storing *outer = filters_note_storing(&eviction.storing);

    for (int pass = 0; pass < 2; pass++, eviction.feeding = FEED_LEAVING) {
        struct cache_entry entry = hdf5_cache_entry(output->library, output->cache->oldest);
        if (chunks == 0)
            eviction.feeding = FEED_LEAVING;
        if ((uint64_t)output->cache->chunks > chunks)
            feed(output, eviction.feeding);

        while (entry.start && (uint64_t)output->cache->chunks > chunks &&
               (output->descriptor >= 0 || !quiet_has_kept_errors())) {
            struct cache_entry next = hdf5_cache_entry(output->library, entry.end->next);
            if (eviction.feeding == FEED_LEAVING || chunk_is_finished(output, entry))
                (void)hdf5_cache_evict(output, entry);
            entry = next;
        }
    }

    (void)filters_note_storing(outer);
    return (uint64_t)output->cache->chunks <= chunks;
}

/* HDF5 writes past a cache that is too small for an unfiltered chunk, whatever it still holds. */
static void shrink_to(struct output *output, uint64_t chunks)
{
    chunks = max_u64(chunks, own_capacity(output));
    if (chunks >= capacity_of(output, output->cache->most_bytes))
        return;

    if (evict_down_to(output, chunks) || output->grid.layout.filtered)
        set_capacity(output, chunks);
}

/* Chunks that share a slot evict each other. */
static uint64_t slots_for(const struct output *output, uint64_t chunks)
{
    uint64_t slots = max_u64(output->room.filling_slots, SLOTS_PER_CHUNK * chunks);

    return slots > output->cache->slot_count ? prime_from(max_u64(slots + slots / 2, USUAL_SLOTS))
                                             : output->cache->slot_count;
}

static void grow_to(struct output *output, uint64_t chunks)
{
    uint64_t slots = slots_for(output, chunks);
    chunks = affordable(output, chunks, slots);
    if (chunks > 0 && slots > output->cache->slot_count && evict_down_to(output, 0))
        (void)hdf5_cache_set_slots(output, slots);

    set_capacity(output, max_u64(chunks, capacity_of(output, output->cache->most_bytes)));
}

/* ---- Whether chunks may stay between writes. */

static bool is_within_limit(const struct output *output, uint64_t wanted_bytes)
{
    struct rlimit limit;
    struct stat status;

    return getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
           (limit.rlim_cur == RLIM_INFINITY ||
            (fstat(output->descriptor, &status) == 0 &&
             (uint64_t)status.st_size + wanted_bytes <= limit.rlim_cur));
}

static bool disk_has_room(struct output *output, uint64_t chunks, uint64_t written_bytes)
{
    struct room *room = &output->room;
    lock_take();
    uint64_t held_bytes = all_added_bytes + chunks * output->grid.chunk_bytes;
    lock_release();

    uint64_t wanted_bytes = 2 * (held_bytes + written_bytes) + SPARE_DISK_BYTES;
    if (!is_within_limit(output, wanted_bytes))
        return false;

    room->unchecked_bytes += written_bytes;
    if (chunks <= room->kept_chunks && room->unchecked_bytes < BYTES_PER_CHECK)
        return true;

    struct statvfs disk;
    room->unchecked_bytes = 0;
    room->checks++;
    return fstatvfs(output->descriptor, &disk) == 0 &&
           capped_product(disk.f_bavail, disk.f_frsize) >= wanted_bytes;
}

static bool may_keep(struct output *output, uint64_t chunks, uint64_t written_bytes)
{
    struct room *room = &output->room;
    uint64_t checks = room->checks;

    if (!disk_has_room(output, chunks, written_bytes)) {
        count_once(output, COUNT_LACKED_DISK);
        room->is_refused = true;
    } else if (room->checks != checks && room->checks % CHECKS_PER_MEMORY_CHECK == 0 &&
               room->added_bytes > MOST_AHEAD_BYTES && settings_memory_is_short()) {
        count_once(output, COUNT_LACKED_MEMORY);
        room->is_refused = true;
    }
    return !room->is_refused;
}

/* One that is appended to is always at its end, and one that is swept often comes back to it. */
static bool is_last_write(const struct look *look)
{
    const struct output *output = look->output;
    const struct box *bounds = &look->placement.bounds;

    for (unsigned i = 0; i < bounds->size.rank; i++)
        if (bounds->start[i] + bounds->size.dim[i] !=
            (output->was_resized ? output->max_shape : output->grid.layout.shape).dim[i])
            return false;
    return true;
}

static uint64_t ahead_chunks(const struct output *output)
{
    if (!output->ahead_filters)
        return 0;

    uint64_t chunks = max_u64(min_u64(2 * settings_processors() + 1, MOST_AHEAD_CHUNKS),
                              capacity_of(output, LEAST_AHEAD_BYTES_HELD));
    return max_u64(FEWEST_AHEAD_CHUNKS, min_u64(chunks, capacity_of(output, MOST_AHEAD_BYTES)));
}

/* All of this write's, and more as more have been stored. So a disk that fails shows it soon. */
static uint64_t wanted_between_writes(const struct look *look)
{
    const struct output *output = look->output;
    uint64_t chunks = min_u64(ahead_chunks(output), 1 + output->cache->stores / 2);

    if (output->ahead_filters && look->placement.chunks <= capacity_of(output, MOST_AHEAD_BYTES))
        chunks = max_u64(chunks, look->placement.chunks);
    return output->room.filling_chunks + chunks;
}

static uint64_t chunks_to_keep(const struct look *look)
{
    struct output *output = look->output;
    struct room *room = &output->room;
    if (output->writes == 1 || output->descriptor < 0 || room->own.bytes == 0 || room->is_refused)
        return 0;

    uint64_t chunks = wanted_between_writes(look);
    if (chunks <= own_capacity(output) && room->filling_slots == 0)
        return 0;

    chunks = affordable(output, chunks, slots_for(output, chunks));
    if (chunks < room->filling_chunks) {
        /* Others have taken the memory since, and a part of the chunks is of no use. */
        count_once(output, COUNT_LACKED_MEMORY);
        room->is_beyond_memory = true;
        room->filling_chunks = room->filling_slots = 0;
        return 0;
    }
    return may_keep(output, chunks, look->placement.bytes) ? chunks : 0;
}

/* ---- Chunks that are filled in parts. */

/* Where HDF5 writes past its cache: whether its requests take as long as whole chunks would. */
static bool is_scattered(const struct look *look)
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

    if (output->room.loads_at.count > MOST_WATCHED_CHUNKS)
        map_free(&output->room.loads_at);
    pieces_first(pieces, at);
    do {
        uint64_t *then = piece_elements(pieces, at) == whole
                             ? NULL
                             : map_at(&output->room.loads_at, chunk_key(output, at));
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
    struct room *room = &output->room;
    uint64_t capacity = capacity_of(output, output->cache->most_bytes);
    uint64_t slots = max_u64(room->filling_slots, SLOTS_PER_FILLING_CHUNK * chunks);

    if (chunks <= capacity && was_full && room->filling_chunks > 0)
        chunks = room->filling_chunks + ceil_div(room->filling_chunks, 2);
    else if (chunks <= capacity && !was_full)
        slots = max_u64(slots, 2 * output->cache->slot_count);
    chunks = max_u64(chunks, room->filling_chunks);

    /* What it has dropped so far has to be read back once more in any case. */
    map_free(&room->loads_at);
    room->returns = 0;
    room->is_beyond_memory =
        slots > MOST_SLOTS_PER_CHUNK * max_u64(chunks, USUAL_SLOTS) ||
        affordable(output, chunks, max_u64(2 * slots, output->cache->slot_count)) < chunks;
    if (room->is_beyond_memory) {
        count_once(output, COUNT_LACKED_MEMORY);
        return;
    }

    room->filling_chunks = chunks;
    room->filling_slots = slots;
}

static void watch_for_thrashing(const struct look *look)
{
    struct output *output = look->output;
    struct room *room = &output->room;
    const struct abi_chunk_cache *before = &look->before, *now = output->cache;
    const struct placement *placement = &look->placement;
    bool is_bypassed = !output->grid.layout.filtered && now->most_bytes < output->grid.chunk_bytes;

    uint64_t misses = now->misses - before->misses;
    uint64_t loads = is_bypassed ? placement->chunks * is_scattered(look)
                                 : misses + (now->new_chunks - before->new_chunks);
    if (loads == 0 || placement->chunks > MOST_WATCHED_CHUNKS || room->is_beyond_memory ||
        placement->bytes == placement->chunks * output->grid.chunk_bytes)
        return;

    struct visits visits =
        note_visits(look, 1 + room->bypassed + before->misses + before->new_chunks);
    room->bypassed += is_bypassed ? loads : 0;
    if (!is_bypassed && misses == 0)
        return;

    uint64_t chunks =
        max_u64(visits.first + visits.again, min_u64(visits.longest_absence, room->loads_at.count));
    room->returns += min_u64(visits.again, loads - min_u64(loads, visits.first));
    if (room->returns > 0 && 2 * room->returns >= chunks)
        make_way(output, chunks, (uint64_t)now->chunks >= capacity_of(output, now->most_bytes));
}

/* ---- A write. */

void room_before_write(const struct look *look)
{
    struct output *output = look->output;
    struct room *room = &output->room;
    if (!output->may_change)
        return;

    bool is_last = is_last_write(look) && !(room->has_ended && room->filling_chunks > 0);
    room->has_ended |= is_last;
    room->kept_chunks = is_last ? 0 : chunks_to_keep(look);

    uint64_t passing =
        look->placement.chunks > 1 ? min_u64(look->placement.chunks, ahead_chunks(output)) : 0;
    uint64_t chunks = max_u64(room->kept_chunks, passing);
    if (room->kept_chunks > 0 || chunks > capacity_of(output, output->cache->most_bytes))
        grow_to(output, chunks);
}

void room_after_write(const struct look *look)
{
    struct output *output = look->output;
    struct room *room = &output->room;
    if (!output->may_change)
        return;

    if (output->descriptor >= 0 && room->own.bytes > 0 && !room->is_refused)
        watch_for_thrashing(look);
    shrink_to(output, room->kept_chunks);
    if (room->kept_chunks > 0)
        count_once(output, room->filling_chunks > 0 ? COUNT_KEPT_FILLING : COUNT_KEPT_AHEAD);
}

void room_give_back(struct output *output)
{
    output->room.kept_chunks = 0;
    if (output->may_change && output->grid.chunk_bytes > 0)
        shrink_to(output, 0);
}

void room_give_up(struct output *output)
{
    output->room.is_refused = true;
    room_give_back(output);
}

void room_free(struct output *output)
{
    (void)account_for(output, 0);
    map_free(&output->room.loads_at);
}

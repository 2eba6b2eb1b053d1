#include "h5boost/preload/write/internal.h"

#include "h5boost/preload/chunks/chunks.h"
#include "h5boost/preload/process/process.h"

#define ENTRY_BYTES 400 /* what HDF5 keeps of a chunk besides its elements */

static uint64_t all_added_bytes; /* the lock guards it */

uint64_t bytes_added_to_caches(void)
{
    lock_take();
    uint64_t bytes = all_added_bytes;
    lock_release();
    return bytes;
}

static uint64_t added_bytes_for(const struct output *output, uint64_t chunks, uint64_t slots)
{
    uint64_t added = chunks - min_u64(chunks, own_capacity(output));

    return added * (output->grid.chunk_bytes + ENTRY_BYTES) +
           (slots - output->room.own.slots) * sizeof(void *);
}

uint64_t affordable_chunks(const struct output *output, uint64_t chunks, uint64_t slots)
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
void shrink_cache(struct output *output, uint64_t chunks)
{
    chunks = max_u64(chunks, own_capacity(output));
    if (chunks >= capacity_of(output, output->cache->most_bytes))
        return;

    if (evict_down_to(output, chunks) || output->grid.layout.filtered)
        set_capacity(output, chunks);
}

void empty_cache(struct output *output)
{
    (void)evict_down_to(output, 0);
    shrink_cache(output, 0);
}

uint64_t slots_for(const struct output *output, uint64_t chunks)
{
    uint64_t slots = max_u64(output->filling.slots, SLOTS_PER_CHUNK * chunks);

    return slots > output->cache->slot_count ? prime_from(max_u64(slots + slots / 2, USUAL_SLOTS))
                                             : output->cache->slot_count;
}

void grow_cache(struct output *output, uint64_t chunks)
{
    uint64_t slots = slots_for(output, chunks);
    chunks = affordable_chunks(output, chunks, slots);
    if (chunks > 0 && slots > output->cache->slot_count && evict_down_to(output, 0))
        (void)hdf5_cache_set_slots(output, slots);

    set_capacity(output, max_u64(chunks, capacity_of(output, output->cache->most_bytes)));
}

void restore_slots(struct output *output)
{
    if (output->may_change && output->cache->slot_count != output->room.own.slots &&
        evict_down_to(output, 0))
        (void)hdf5_cache_set_slots(output, output->room.own.slots);
}

void forget_cache_size(struct output *output)
{
    (void)account_for(output, 0);
}

#include "h5boost/preload/write/internal.h"

#include "base/memory.h"
#include "h5boost/preload/process/process.h"

/* A scan of the cache is worth this many written bytes for each of its chunks, or a share of them
 * stored. */
#define BYTES_PER_SCANNED_CHUNK 256
#define SCANS_PER_CACHE 20

/* Of the chunks that are being evicted, so many and this share are queued at a time. */
#define LEAST_LEAVING_CHUNKS 32
#define LEAVING_DIVISOR 4

/* After so many copies in a row of what the stock filter does better, there is a pause. */
#define PATIENT_COPIES 8
#define PAUSED_STORES 64

/* What has been queued of a chunk that is dirty in HDF5's cache. */
struct fed_chunk {
    struct ahead_chunk *copy; /* NULL if the program keeps writing over it */
    uint64_t key, unwritten_bytes;
    uint64_t write, scan; /* in which it was queued; that last saw it */
};

/* A dataset that has been resized is expected to grow on. */
bool chunk_is_finished(const struct output *output, struct cache_entry entry)
{
    const struct layout *layout = &output->grid.layout;
    const struct shape *limit = output->was_resized ? &output->max_shape : &layout->shape;
    uint64_t bytes = layout->element_bytes;

    for (unsigned i = 0; i < layout->chunk.rank; i++) {
        uint64_t start = entry.start->at[i] * layout->chunk.dim[i];
        bytes *= min_u64(layout->chunk.dim[i], limit->dim[i] - min_u64(limit->dim[i], start));
    }
    return entry.unwritten_bytes <= output->grid.chunk_bytes - bytes;
}

static bool lies_in(const struct output *output, const uint64_t *at, const struct box *box)
{
    const struct shape *chunk = &output->grid.layout.chunk;

    for (unsigned i = 0; i < chunk->rank; i++)
        if (at[i] < box->start[i] / chunk->dim[i] ||
            at[i] > (box->start[i] + box->size.dim[i] - 1) / chunk->dim[i])
            return false;
    return true;
}

static void forget(struct output *output, struct fed_chunk *fed)
{
    map_remove(&output->fed, fed->key);
    ahead_drop(fed->copy);
    free(fed);
}

static bool queue(struct output *output, struct cache_entry entry, uint64_t key)
{
    struct fed_chunk *fed = memory_new(1, sizeof *fed);
    uint64_t *place = fed ? map_at(&output->fed, key) : NULL;
    if (!place) {
        free(fed);
        return false;
    }

    struct span plain = {entry.end->bytes, output->grid.chunk_bytes};
    *fed = (struct fed_chunk){ahead_queue(output->library, output->ahead_filters, plain), key,
                              entry.unwritten_bytes, output->writes, output->scans};
    *place = (uintptr_t)fed;
    if (!fed->copy) {
        forget(output, fed);
        return false;
    }

    output->copies_in_vain = ahead_is_in_vain(fed->copy) ? output->copies_in_vain + 1 : 0;
    if (output->copies_in_vain < PATIENT_COPIES)
        return true;

    output->paused_until = output->cache->stores + PAUSED_STORES;
    return false;
}

/* Whether the record still stands for the chunk. `written` is the latest write's box, or NULL. */
static bool review(struct output *output, struct fed_chunk *fed, struct cache_entry entry,
                   enum feeding feeding, const struct box *written)
{
    fed->scan = output->scans;
    if (!entry.end->bytes)
        return true;

    if (fed->unwritten_bytes != entry.unwritten_bytes ||
        (fed->copy ? ahead_is_spent(fed->copy) : feeding != FEED_FINISHED)) {
        forget(output, fed);
        return false;
    }

    if (written && fed->write < output->writes && lies_in(output, entry.start->at, written)) {
        ahead_drop(fed->copy);
        fed->copy = NULL;
    }
    return true;
}

/* A removal may move a later cell into the present one. */
static void forget_unseen(struct output *output)
{
    for (size_t i = 0; i < output->fed.capacity; i++)
        for (struct fed_chunk *fed;
             (fed = map_cell_pointer(&output->fed.cells[i])) && fed->scan != output->scans;)
            forget(output, fed);
}

static void scan(struct output *output, enum feeding feeding, const struct box *written)
{
    if (!output->ahead_filters || output->grid.chunk_bytes == 0 || settings_threads() == 1 ||
        output->cache->stores < output->paused_until)
        return;

    uint64_t wanted = feeding == FEED_LEAVING
                          ? LEAST_LEAVING_CHUNKS + (uint64_t)output->cache->chunks / LEAVING_DIVISOR
                          : UINT64_MAX;
    output->scans++;
    output->unscanned_bytes = 0;
    output->stores_until_scan = (uint64_t)output->cache->chunks / SCANS_PER_CACHE;

    for (struct cache_entry entry = hdf5_cache_entry(output->library, output->cache->oldest);
         entry.start; entry = hdf5_cache_entry(output->library, entry.end->next)) {
        if (!entry.start->is_dirty || entry.start->skips_filters)
            continue;

        uint64_t key = chunk_key(output, entry.start->at);
        struct fed_chunk *fed = map_get_pointer(&output->fed, key);
        bool is_fed = fed && review(output, fed, entry, feeding, written);
        if (wanted == 0 || !entry.end->bytes || entry.start->is_locked ||
            (feeding == FEED_FINISHED && !chunk_is_finished(output, entry)))
            continue;
        wanted = is_fed || queue(output, entry, key) ? wanted - 1 : 0;
    }
    forget_unseen(output);
}

void feed(struct output *output, enum feeding feeding)
{
    scan(output, feeding, NULL);
}

void feed_while_storing(struct output *output, enum feeding feeding)
{
    if (output->stores_until_scan == 0)
        scan(output, feeding, NULL);
    else
        output->stores_until_scan--;
}

void feed_after_write(const struct look *look)
{
    struct output *output = look->output;
    output->unscanned_bytes += look->placement.bytes;

    if (output->unscanned_bytes >= BYTES_PER_SCANNED_CHUNK * (uint64_t)output->cache->chunks)
        scan(output, FEED_FINISHED, &look->placement.bounds);
}

void feed_free(struct output *output)
{
    output->scans++;
    forget_unseen(output);
    map_free(&output->fed);
}

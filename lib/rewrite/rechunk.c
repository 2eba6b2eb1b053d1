#include "rewrite/rechunk.h"

#include "base/system.h"
#include "rewrite/batch.h"

struct running_pass {
    const struct store *to;
    const struct value_summer *summer;
    uint64_t sum;
    struct chunk_workers *workers;
    struct batch batch;
};

static int flush_batch(struct running_pass *running)
{
    struct batch *batch = &running->batch;
    if (batch_load(batch, running->workers, running->summer, &running->sum))
        return -1;
    if (chunk_workers_encode(running->workers, running->to, batch->numbers, batch->count,
                             batch->plain))
        return -1;

    batch_clear(batch);
    return 0;
}

static int count_chunk(void *count, uint64_t number)
{
    (void)number;

    (*(size_t *)count)++;
    return 0;
}

static int add_chunk(void *batch, uint64_t number)
{
    return batch_add_chunk(batch, number);
}

static int add_block(struct running_pass *running, const struct box *block)
{
    const struct store *to = running->to;
    struct batch *batch = &running->batch;

    size_t chunks = 0;
    (void)chunk_set_each_in(&to->chunks, &to->grid, block, count_chunk, &chunks);
    if (batch->count + chunks > batch->capacity && flush_batch(running))
        return -1;

    if (chunk_set_each_in(&to->chunks, &to->grid, block, add_chunk, batch))
        return -1;
    return batch_add_sources(batch, block);
}

static int run_blocks(struct running_pass *running, const struct pass *pass)
{
    const struct store *to = running->to;
    struct layout layout = to->grid.layout;
    layout.chunk = pass->block;

    struct grid grid;
    struct chunk_set blocks = {0};
    grid_make(&grid, &layout, NULL);
    int result = chunk_set_project(&to->chunks, &to->grid, &grid, &blocks);

    uint64_t number = chunk_set_next(&blocks, 0);
    for (; number != NO_CHUNK && result == 0; number = chunk_set_next(&blocks, number + 1)) {
        struct box block;
        grid_box(&grid, number, &block);
        result = add_block(running, &block);
    }

    chunk_set_free(&blocks);
    return result ? -1 : flush_batch(running);
}

/* `to` has its chunks. The source's values are summed in the pass that reads them. */
static int run_pass(struct rechunking *rechunking, struct chunk_workers *workers,
                    const struct pass *pass, const struct store *from, const struct store *to)
{
    struct running_pass running = {.to = to,
                                   .summer = from == rechunking->source ? rechunking->summer : NULL,
                                   .workers = workers};

    int result =
        batch_make(&running.batch, from, &to->grid, min_u64(pass->batch_chunks, to->chunks.count));
    if (result == 0)
        result = run_blocks(&running, pass);

    rechunking->source_sum += running.sum;
    batch_free(&running.batch);
    return result;
}

static uint64_t scratch_offset(const struct store *store, uint64_t number)
{
    return chunk_set_index(&store->chunks, number) * store->grid.chunk_bytes;
}

static int fetch_from_scratch(const struct store *store, uint64_t number, struct buffer *into,
                              uint32_t *skipped)
{
    size_t size = store->grid.chunk_bytes;
    uint8_t *bytes = buffer_extend(into, size);
    if (!bytes)
        return -1;

    *skipped = 0;
    errno = EIO; /* if it ends too soon */
    if (system_read(store->fd, bytes, size, scratch_offset(store, number)) != (ssize_t)size)
        return fail_errno("cannot read a scratch file in '%s'", store->scratch_dir);
    return 0;
}

static int put_in_scratch(const struct store *store, uint64_t number, struct span data,
                          uint32_t skipped)
{
    (void)skipped;

    if (system_write(store->fd, data.bytes, data.size, scratch_offset(store, number)))
        return fail_errno("cannot write a scratch file in '%s'", store->scratch_dir);
    return 0;
}

/* A file of plain chunks, end to end. */
static const struct store_route route_to_scratch = {.fetch = fetch_from_scratch,
                                                    .put = put_in_scratch};

static int run_through_scratch(struct rechunking *rechunking, struct chunk_workers *workers)
{
    const struct schedule *schedule = rechunking->schedule;
    const struct store *source = rechunking->source;
    struct store scratch = {
        .route = &route_to_scratch,
        .dataset = source->dataset,
        .grid = schedule->tiles,
        .fill = source->fill,
        .fd = rechunking->scratch_fd,
        .scratch_dir = rechunking->scratch_dir,
    };

    int result = chunk_set_project(&source->chunks, &source->grid, &scratch.grid, &scratch.chunks);
    if (result == 0)
        result = run_pass(rechunking, workers, &schedule->to_scratch, source, &scratch);
    if (result == 0)
        result = run_pass(rechunking, workers, &schedule->to_target, &scratch, rechunking->target);

    store_close(&scratch);
    return result;
}

int rechunk(struct rechunking *rechunking)
{
    const struct schedule *schedule = rechunking->schedule;
    const struct store *source = rechunking->source;
    struct store *target = rechunking->target;

    rechunking->source_sum = 0;
    if (source->chunks.count == 0)
        return 0;

    /* What is allocated all at once has no holes, and HDF5 may have been told not to fill it. */
    if (target->dataset->storage != STORAGE_CHUNKED ||
        target->dataset->fill.allocation != ALLOCATE_INCREMENTALLY)
        target->chunks = chunk_set_all(&target->grid);
    else if (chunk_set_project(&source->chunks, &source->grid, &target->grid, &target->chunks))
        return -1;

    struct chunk_workers workers;
    int result =
        chunk_workers_make(&workers, schedule->threads, schedule->task_bytes, rechunking->listener);
    if (result == 0)
        result = schedule->uses_scratch
                     ? run_through_scratch(rechunking, &workers)
                     : run_pass(rechunking, &workers, &schedule->to_target, source, target);

    chunk_workers_free(&workers);
    return result;
}

static uint64_t sum_chunk(void *context, const struct decoded_chunk *chunk)
{
    const struct summing *summing = context;

    if (!summing->summer)
        return 0;
    return value_sum(summing->summer, &chunk->box, chunk->elements, &summing->store->grid.strides);
}

int store_sum_values(struct summing *summing)
{
    const struct store *store = summing->store;
    struct schedule schedule;
    schedule_make(&schedule, store, &store->grid, &(struct filters){0}, summing->resources);

    struct chunk_workers workers;
    int result =
        chunk_workers_make(&workers, schedule.threads, schedule.task_bytes, summing->listener);
    workers.aside = summing->aside;
    summing->sum = 0;

    if (result == 0)
        result = chunk_workers_decode_all(&workers, store, sum_chunk, summing, &summing->sum);
    chunk_workers_free(&workers);
    return result;
}

#include "rewrite/batch.h"

#include "base/memory.h"
#include "chunkio/jobs.h"

#define FILLED_BYTES_PER_TASK (4 * MIB)

int batch_make(struct batch *batch, const struct store *source, const struct grid *grid,
               size_t capacity)
{
    *batch = (struct batch){
        .source = source,
        .grid = grid,
        .numbers = memory_new(capacity, sizeof *batch->numbers),
        .capacity = capacity,
        .plain = memory_untouched(capacity * grid->chunk_bytes),
    };
    return batch->numbers && batch->plain ? 0 : -1;
}

int batch_add_chunk(struct batch *batch, uint64_t number)
{
    uint64_t *place = map_at(&batch->places, number);
    if (!place)
        return -1;

    batch->numbers[batch->count++] = number;
    *place = batch->count;
    return 0;
}

static int add_source(void *context, uint64_t number)
{
    struct batch *batch = context;

    int added = set_add(&batch->source_set, number);
    if (added <= 0)
        return added;
    return ARRAY_APPEND(batch->sources, batch->source_count, batch->source_capacity, number);
}

int batch_add_sources(struct batch *batch, const struct box *box)
{
    return chunk_set_each_in(&batch->source->chunks, &batch->source->grid, box, add_source, batch);
}

struct lack {
    const struct map *source_set;
    uint64_t count, most;
};

static int count_lacking(void *context, uint64_t number)
{
    struct lack *lack = context;

    if (!set_has(lack->source_set, number))
        lack->count++;
    return lack->count > lack->most;
}

bool batch_lacks_more_than(const struct batch *batch, const struct box *box, uint64_t most)
{
    struct lack lack = {.source_set = &batch->source_set, .most = most};

    return chunk_set_each_in(&batch->source->chunks, &batch->source->grid, box, count_lacking,
                             &lack) != 0;
}

static size_t chunks_filled_per_task(const struct batch *batch)
{
    return ceil_div(FILLED_BYTES_PER_TASK, batch->grid->chunk_bytes);
}

/* The padding of an edge chunk needs the fill value too: it shows when the dataset grows. */
static int fill_task(void *context, const struct task *task)
{
    const struct batch *batch = context;
    const struct grid *grid = batch->grid;
    bool has_holes = batch->source->chunks.count < grid_chunks(&batch->source->grid);

    size_t first = task->number * chunks_filled_per_task(batch);
    size_t end = min_u64(batch->count, first + chunks_filled_per_task(batch));
    memory_populate(batch->plain + first * grid->chunk_bytes, (end - first) * grid->chunk_bytes);

    for (size_t i = first; i < end; i++) {
        struct box box;
        grid_box(grid, batch->numbers[i], &box);

        uint8_t *chunk = batch->plain + i * grid->chunk_bytes;
        if (has_holes || grid_box_is_partial(grid, &box))
            elements_fill(chunk, grid->chunk_bytes, batch->source->fill,
                          grid->layout.element_bytes);
    }
    return 0;
}

struct loading {
    const struct batch *batch;
    const struct value_summer *summer;
};

/* NULL if it is not in the batch. */
static uint8_t *new_chunk_at(const struct batch *batch, const uint64_t *at)
{
    uint64_t place = map_get(&batch->places, grid_number(&batch->grid->counts, at));

    return place == 0 ? NULL : batch->plain + (place - 1) * batch->grid->chunk_bytes;
}

/* To the new grid, a decoded chunk is a buffer that holds one box. */
static uint64_t scatter(void *context, const struct decoded_chunk *chunk)
{
    const struct loading *loading = context;
    const struct batch *batch = loading->batch;

    struct selection box;
    struct pieces pieces;
    selection_box(&box, chunk->box.start, &chunk->box.size);
    (void)pieces_make(&pieces, batch->grid, &box);
    pieces_aim(&pieces, (void *)chunk->elements, batch->grid->layout.element_bytes,
               &batch->source->grid.strides);

    uint64_t at[MAX_RANK];
    pieces_first(&pieces, at);
    do {
        uint8_t *new_chunk = new_chunk_at(batch, at);
        if (new_chunk)
            piece_gather(&pieces, at, new_chunk);
    } while (pieces_next(&pieces, at));

    pieces_first(&pieces, at);
    if (!loading->summer || !new_chunk_at(batch, at))
        return 0;
    return value_sum(loading->summer, &chunk->box, chunk->elements, &batch->source->grid.strides);
}

int batch_load(struct batch *batch, struct chunk_workers *workers,
               const struct value_summer *summer, uint64_t *sum)
{
    struct job filling = {.tasks = ceil_div(batch->count, chunks_filled_per_task(batch)),
                          .context = batch,
                          .work = fill_task};
    if (job_run(&filling, workers->threads, &workers->coder))
        return -1;

    struct loading loading = {batch, summer};
    return chunk_workers_decode(workers, batch->source, batch->sources, batch->source_count,
                                scatter, &loading, sum);
}

void batch_clear(struct batch *batch)
{
    map_free(&batch->places);
    map_free(&batch->source_set);
    batch->count = 0;
    batch->source_count = 0;
}

void batch_free(struct batch *batch)
{
    batch_clear(batch);
    free(batch->numbers);
    free(batch->plain);
    free(batch->sources);
    *batch = (struct batch){0};
}

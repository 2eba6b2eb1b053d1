#include "rewrite/estimate.h"

#include <math.h>

/* A sample may take so many times its bytes to decode, and so long to try for each of them. */
#define MOST_DECODED_FACTOR 8
#define TRIAL_S_PER_BYTE 8e-9

/* Those of a local disk behind the page cache. */
#define COPIED_BYTE_S 1e-9
#define COPIED_CHUNK_S 4e-6

/* To copy one, and again to check it. */
#define OBJECT_S 100e-6
#define ATTRIBUTE_S 30e-6
#define HEAP_VALUE_S 0.5e-6

double estimate_objects_s(uint64_t objects, uint64_t attributes)
{
    return (double)objects * OBJECT_S + (double)attributes * ATTRIBUTE_S;
}

double estimate_copy_s(uint64_t stored_bytes, uint64_t chunks)
{
    return (double)stored_bytes * COPIED_BYTE_S + (double)chunks * COPIED_CHUNK_S;
}

double estimate_heap_s(const struct heap_footprint *heap)
{
    return estimate_copy_s(heap->bytes, 0) + (double)heap->items * HEAP_VALUE_S;
}

static int count_chunks(const struct store *source, const struct dataset *after,
                        const struct grid *grid, uint64_t *count)
{
    struct chunk_set chunks = chunk_set_all(grid);
    if (after->storage == STORAGE_CHUNKED &&
        chunk_set_project(&source->chunks, &source->grid, grid, &chunks))
        return -1;

    *count = chunks.count;
    chunk_set_free(&chunks);
    return 0;
}

int estimate_from_trial(const struct sample *sample, const struct dataset *after,
                        const struct resources *resources, const struct filter_trial *trial,
                        struct rewrite_estimate *estimate)
{
    ARENA_SCOPE;
    const struct store *source = sample->source;
    struct grid grid;
    struct filters filters;
    if (store_grid(after, &grid) || count_chunks(source, after, &grid, &estimate->chunks) ||
        filters_complete(&after->filters, &grid.layout.chunk, grid.layout.element_bytes,
                         arena_current(), &filters))
        return -1;

    struct schedule schedule;
    schedule_make(&schedule, source, &grid, &filters, resources);
    estimate->memory_bytes = schedule.memory_bytes;
    if (schedule_scratch_bytes(&schedule, source, &estimate->scratch_bytes))
        return -1;

    double plain_bytes = after->storage == STORAGE_CHUNKED
                             ? (double)estimate->chunks * (double)grid.chunk_bytes
                             : (double)layout_bytes(&after->layout);
    estimate->stored_bytes =
        (uint64_t)fmin(filters.count > 0 ? trial->stored_bytes : plain_bytes, (double)MAX_SIZE);

    double decoded_bytes = (double)source->chunks.count * (double)source->grid.chunk_bytes;
    double bytes_per_thread =
        plain_bytes / (rewrite_runs_filters(after, &filters) ? schedule.threads : 1);
    double moving_s = estimate_copy_s(estimate->stored_bytes, estimate->chunks);

    estimate->write_s = schedule.decodes * decoded_bytes * sample->decoded_byte_s +
                        bytes_per_thread * trial->write_byte_s + moving_s +
                        estimate_copy_s(estimate->scratch_bytes, 0);
    estimate->check_s = bytes_per_thread * trial->read_byte_s + moving_s / 2;
    return 0;
}

int estimate_rewrite(const struct store *source, const struct dataset *after,
                     const struct resources *resources, uint64_t sample_bytes,
                     struct rewrite_estimate *estimate)
{
    *estimate = (struct rewrite_estimate){0};
    struct grid grid;
    if (source->chunks.count == 0 || store_grid(after, &grid))
        return error_status() ? -1 : 0;

    struct schedule schedule;
    schedule_make(&schedule, source, &grid, &after->filters, resources);

    AUTO(sample_free) struct sample sample;
    struct sample_limits limits = {sample_bytes, MOST_DECODED_FACTOR * sample_bytes,
                                   .threads = schedule.threads};
    if (sample_take(&sample, source, &grid.layout.chunk, &limits))
        return -1;

    struct filter_trial trial = {0};
    struct trial_limit limit = {.seconds = TRIAL_S_PER_BYTE * (double)sample_bytes};
    if (after->filters.count > 0 &&
        filter_trial_run(&sample, &after->filters, AS_REWRITES_DO, limit, &trial))
        return -1;
    return estimate_from_trial(&sample, after, resources, &trial, estimate);
}

#include "rewrite/estimate.h"

#include "rewrite/filter_trial.h"

#include <math.h>

/* A sample may take so many times its bytes to decode, and so long to try for each of them. */
#define DECODED_PER_SAMPLED_BYTE 8
#define TRIAL_S_PER_BYTE 8e-9

/* Those of a local disk behind the page cache. */
#define COPIED_BYTE_S 1e-9
#define COPIED_CHUNK_S 4e-6

double estimate_copy_s(uint64_t stored_bytes, uint64_t chunks)
{
    return (double)stored_bytes * COPIED_BYTE_S + (double)chunks * COPIED_CHUNK_S;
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

/* `trial` stays as it is for a dataset with no filters. */
static int try_sample(const struct store *source, const struct dataset *after,
                      const struct grid *grid, const struct sample_limits *limits,
                      double *decoded_byte_s, struct filter_trial *trial)
{
    struct sample sample;
    int result = sample_take(&sample, source, &grid->layout.chunk, limits);

    if (result == 0 && after->filters.count > 0)
        result = filter_trial_run(
            &sample, &after->filters, AS_REWRITES_DO,
            (struct trial_limit){.seconds = TRIAL_S_PER_BYTE * (double)limits->plain_bytes}, trial);

    *decoded_byte_s = sample.decoded_byte_s;
    sample_free(&sample);
    return result;
}

int estimate_rewrite(const struct store *source, const struct dataset *after,
                     const struct resources *resources, uint64_t sample_bytes,
                     struct rewrite_estimate *estimate)
{
    ARENA_SCOPE;
    *estimate = (struct rewrite_estimate){0};
    if (source->chunks.count == 0)
        return 0;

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
    struct sample_limits limits = {sample_bytes, DECODED_PER_SAMPLED_BYTE * sample_bytes,
                                   schedule.threads};
    struct filter_trial trial = {.stored_bytes = plain_bytes};
    double decoded_byte_s;
    if (try_sample(source, after, &grid, &limits, &decoded_byte_s, &trial))
        return -1;
    estimate->stored_bytes = (uint64_t)fmin(trial.stored_bytes, (double)MAX_SIZE);

    double decoded_bytes = (double)source->chunks.count * (double)source->grid.chunk_bytes;
    double bytes_per_thread = plain_bytes / (coder_handles(&filters) ? schedule.threads : 1);
    double moving_s = estimate_copy_s(estimate->stored_bytes, estimate->chunks);

    estimate->write_s = schedule.decodes * decoded_bytes * decoded_byte_s +
                        bytes_per_thread * trial.write_byte_s + moving_s +
                        estimate_copy_s(estimate->scratch_bytes, 0);
    estimate->check_s = bytes_per_thread * trial.read_byte_s + moving_s / 2;
    return 0;
}

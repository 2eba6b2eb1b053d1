/* --dry-run: what a surveyed file's rewrite would come to. */
#include "h5rewrite/survey/survey.h"

#include "app/progress.h"
#include "hdf5/objects.h"
#include "rewrite/estimate.h"
#include "space/heap.h"

#include <math.h>

/* The samples of one file share this much, by the sizes of their datasets. */
#define SAMPLED_BYTES_PER_FILE (256.0 * MIB)
#define LEAST_SAMPLE_BYTES (2 * MIB)

#define DECODED_BYTE_S 1e-9 /* on one core, in the check of chunks that were copied as stored */

struct forecast {
    const struct survey *survey;
    struct outcome *outcome;
    double rechunked_bytes; /* stored, of all that is to be */
    struct heap_budget heap_budget;
};

static void add_time(const struct forecast *forecast, double write_s, double check_s,
                     struct dataset_outcome *own)
{
    if (!forecast->survey->options->verifies)
        check_s = 0;

    forecast->outcome->elapsed_s += write_s + check_s;
    forecast->outcome->check_s += check_s;
    if (own)
        own->elapsed_s += write_s + check_s;
}

static int add_metadata(struct forecast *forecast, size_t object)
{
    struct object_size size;
    struct heap_footprint heap;

    H5_AUTO hid_t id = inventory_open(&forecast->survey->inventory, object);
    if (id < 0 || h5_object_size(id, &size) || heap_measure_attributes(id, &heap))
        return -1;

    forecast->outcome->file_bytes +=
        size.header_bytes + size.heap_bytes + size.attribute_bytes + heap.bytes;
    if (H5Iget_type(id) == H5I_GROUP)
        forecast->outcome->file_bytes += size.index_bytes;

    double seconds = estimate_objects_s(1, size.attributes);
    add_time(forecast, seconds, seconds, NULL);
    return 0;
}

static bool gets_newest_index(const struct survey *survey, const struct dataset *before)
{
    if (before->storage == STORAGE_CHUNKED && !survey->layout.renews_objects)
        return before->index != INDEX_BTREE1;
    return survey->layout.least_version == H5F_LIBVER_V110;
}

static int add_rechunked(struct forecast *forecast, const struct surveyed_dataset *surveyed,
                         const struct store *source, struct dataset_outcome *own)
{
    struct outcome *outcome = forecast->outcome;
    double share = (double)surveyed->stored_bytes / fmax(1, forecast->rechunked_bytes);
    uint64_t sample_bytes = max_u64(LEAST_SAMPLE_BYTES, (uint64_t)(share * SAMPLED_BYTES_PER_FILE));

    struct rewrite_estimate estimate;
    if (estimate_rewrite(source, surveyed->after, &forecast->survey->options->resources,
                         min_u64(sample_bytes, USUAL_SAMPLE_BYTES), &estimate))
        return -1;

    own->stored_bytes = estimate.stored_bytes;
    if (surveyed->after->storage == STORAGE_CHUNKED)
        outcome->file_bytes += (uint64_t)chunk_index_bytes(
            surveyed->after, gets_newest_index(forecast->survey, source->dataset), estimate.chunks);
    outcome->file_bytes +=
        (uint64_t)page_padding_expected(forecast->survey->layout.page_bytes, surveyed->after,
                                        (double)estimate.stored_bytes, estimate.chunks);
    outcome->memory_bytes = max_u64(outcome->memory_bytes, estimate.memory_bytes);
    outcome->scratch_bytes = max_u64(outcome->scratch_bytes, estimate.scratch_bytes);
    add_time(forecast, estimate.write_s, estimate.check_s, own);
    return 0;
}

/* What filters make of bare addresses is not known, so they are taken to stay the same. */
static int add_copied(struct forecast *forecast, const struct surveyed_dataset *surveyed,
                      const struct store *source, struct dataset_outcome *own)
{
    struct object_size size;
    if (h5_object_size(source->id, &size))
        return -1;

    const struct layout *after = surveyed->after ? &surveyed->after->layout : NULL;
    own->stored_bytes = surveyed->stored_bytes;
    if (after && !after->filtered && source->chunks.count == grid_chunks(&source->grid))
        own->stored_bytes =
            layout_bytes(after) + (after->chunk.rank ? layout_padding_bytes(after) : 0);
    forecast->outcome->file_bytes += size.index_bytes;

    double copy_s = estimate_copy_s(surveyed->stored_bytes, source->chunks.count);
    double decoded_bytes = (double)source->chunks.count * (double)source->grid.chunk_bytes;
    double decode_s = source->dataset->layout.filtered ? decoded_bytes * DECODED_BYTE_S : 0;
    add_time(forecast, copy_s, copy_s + decode_s / forecast->survey->options->resources.threads,
             own);
    return 0;
}

static int add_heap(struct forecast *forecast, const struct surveyed_dataset *surveyed,
                    const struct store *source, struct dataset_outcome *own)
{
    struct heap_footprint heap;
    if (heap_measure_dataset(source->id, source->dataset, &forecast->heap_budget, &heap))
        return -1;

    /* A sample may overshoot. */
    uint64_t input_bytes = forecast->survey->input_bytes;
    heap.bytes = min_u64(heap.bytes, input_bytes - min_u64(input_bytes, surveyed->stored_bytes));
    forecast->outcome->file_bytes += heap.bytes;
    add_time(forecast, estimate_heap_s(&heap), estimate_heap_s(&heap), own);
    return 0;
}

/* One that has some variable-length fields, and gets filters for the others. */
static bool is_filtered_table(const struct surveyed_dataset *surveyed, const struct dataset *before)
{
    return surveyed->after && surveyed->after->layout.filtered && before->type.variable_length &&
           !datatype_is_all_in_heap(&before->type) && coder_handles(&before->filters) &&
           (before->storage == STORAGE_CHUNKED || before->storage == STORAGE_CONTIGUOUS);
}

static int add_stored(struct forecast *forecast, const struct surveyed_dataset *surveyed,
                      struct store *source, struct dataset_outcome *own)
{
    if (surveyed->transfer == TRANSFER_RECHUNKED)
        return add_rechunked(forecast, surveyed, source, own);
    if (add_heap(forecast, surveyed, source, own))
        return -1;
    if (!is_filtered_table(surveyed, source->dataset))
        return add_copied(forecast, surveyed, source, own);

    struct shape run = source->grid.layout.chunk;
    return store_read_opaquely(source, &run) ? -1 : add_rechunked(forecast, surveyed, source, own);
}

static int add_data(struct forecast *forecast, const struct surveyed_dataset *surveyed,
                    struct dataset_outcome *own)
{
    ARENA_SCOPE;
    const struct survey *survey = forecast->survey;
    if (surveyed->transfer == TRANSFER_NOTHING)
        return 0;

    struct dataset dataset;
    H5_AUTO hid_t id = open_inspected(
        survey->file, survey->inventory.objects[surveyed->object].address, 0, &dataset);
    if (id < 0)
        return -1;

    struct store source;
    int result = store_open(&source, &dataset, id) || store_find_chunks(&source) ? -1 : 0;
    if (result == 0)
        result = add_stored(forecast, surveyed, &source, own);

    /* Compact data was counted with its header. */
    if (surveyed->after || dataset.storage != STORAGE_COMPACT)
        forecast->outcome->file_bytes += own->stored_bytes;
    store_close(&source);
    return result;
}

int dry_run(const struct survey *survey, struct outcome *outcome)
{
    struct forecast forecast = {survey, outcome, .heap_budget = FILE_HEAP_BUDGET};
    for (size_t i = 0; i < survey->dataset_count; i++)
        if (survey->datasets[i].after)
            forecast.rechunked_bytes += (double)survey->datasets[i].stored_bytes;

    outcome->file_bytes = survey->layout.user_block_bytes + survey->layout.page_bytes;
    for (size_t i = 0; i < survey->inventory.count; i++)
        if (add_metadata(&forecast, i))
            return survey_blame(survey, i);

    for (size_t i = 0; i < survey->dataset_count; i++) {
        progress_show((double)i / (double)survey->dataset_count);
        if (add_data(&forecast, &survey->datasets[i], &outcome->datasets[i]))
            return survey_blame(survey, survey->datasets[i].object);
    }

    if (survey_may_copy_bytes(survey))
        outcome->file_bytes = min_u64(outcome->file_bytes, survey->input_bytes);
    return 0;
}

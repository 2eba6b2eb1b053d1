#include "chunk/measure/measure.h"

#include "chunkio/jobs.h"
#include "dataset/input.h"
#include "dataset/inspect.h"
#include "rewrite/estimate.h"
#include "rewrite/filter_trial.h"

#include <math.h>

/* Filters are timed on chunks large enough to leave out the cost of a call. */
#define TIMED_CHUNK_BYTES (256 * KIB)
#define TIMED_SAMPLE_BYTES (8 * MIB)
#define TIMING_S 0.3

static int refuse_sample(const struct dataset *dataset)
{
    const struct filter *missing = input_missing_filter(&dataset->filters);

    if (datatype_holds_addresses(&dataset->type))
        return fail("'%s' holds variable-length values or references, of which a filter sees only "
                    "the addresses",
                    dataset->name);
    if (dataset->storage == STORAGE_VIRTUAL)
        return fail("'%s' is virtual; give one of its sources", dataset->name);
    if (!missing)
        return fail("'%s' is a scalar or is empty, so it has no chunks to filter", dataset->name);
    return fail("'%s' needs the plugin for %s (filter %d); %s", dataset->name,
                filter_name(missing).text, missing->id, filter_plugin_advice(missing->id));
}

int real_data_open(struct real_data *data, struct target *target)
{
    *data = (struct real_data){.dataset = target->dataset};

    /* Handles to one dataset share a cache, and these reads are to have none. */
    H5_AUTO hid_t access = h5_cache_list(&(struct cache){0});
    if (access < 0 || target_release(target))
        return -1;

    data->file = input_open(target->dataset.file, NULL);
    data->id = data->file < 0 ? -1 : H5Dopen2(data->file, target->dataset.name, access);
    if (data->id < 0)
        return h5_fail("cannot open '%s' in '%s'", target->dataset.name, target->dataset.file);
    if (inspect_dataset(&linked_hdf5, data->id, INSPECT_ALL, arena_current(), &data->dataset))
        return -1;

    if (!sample_is_possible(&data->dataset))
        return refuse_sample(&data->dataset);
    return store_open(&data->store, &data->dataset, data->id) ? -1
                                                              : store_find_chunks(&data->store);
}

int real_data_close(struct real_data *data, int result)
{
    store_close(&data->store);

    return H5_CLOSE(&data->id, &data->file) ? -1 : result;
}

/* Advice goes on without what a missing plugin or a damaged chunk keeps from it. */
static int forgive(int result)
{
    if (result < 0 && error_is_hdf5s())
        error_clear();
    return error_status() ? -1 : result > 0;
}

static int time_filters(const struct real_data *data, struct costs *costs)
{
    const struct layout *layout = &data->dataset.layout;
    struct layout timed = layout_in_runs(layout, &layout->chunk, TIMED_CHUNK_BYTES);
    struct sample_limits limits = {TIMED_SAMPLE_BYTES, TIMED_SAMPLE_BYTES, .threads = 1};
    struct trial_limit limit = {.seconds = TIMING_S, .only_times = true};

    struct sample sample;
    struct filter_trial trial = {0};
    int result = sample_take(&sample, &data->store, &timed.chunk, &limits);
    if (result == 0 && sample.count > 0)
        result = filter_trial_run(&sample, &data->dataset.filters, AS_PROGRAMS_DO, limit, &trial);

    sample_free(&sample);
    if (result || sample.count == 0)
        return result;

    costs->unfiltered_byte = trial.read_byte_s;
    costs->filtered_byte = trial.write_byte_s;
    return 1;
}

int real_data_time_filters(struct target *target, struct costs *costs)
{
    ARENA_SCOPE;
    if (!target->is_file || !target->dataset.layout.filtered)
        return 0;

    struct real_data data;
    int result = real_data_open(&data, target);
    if (result == 0 && data.dataset.layout.filtered)
        result = time_filters(&data, costs);
    return forgive(real_data_close(&data, result));
}

static int price_from_sample(const struct real_data *data, const struct shape *chunk,
                             struct rechunk_price *price)
{
    struct dataset after = data->dataset;
    dataset_set_chunk(&after, chunk);

    struct resources resources = {USUAL_REWRITE_MEMORY, system_cores()};
    struct rewrite_estimate estimate;
    if (estimate_rewrite(&data->store, &after, &resources, USUAL_SAMPLE_BYTES, &estimate))
        return -1;

    hsize_t file_bytes;
    if (H5Fget_filesize(data->file, &file_bytes) < 0)
        return h5_fail("cannot size '%s'", data->dataset.file);

    /* The rest of the file is copied as it is, and then compared. */
    price->present_bytes = H5Dget_storage_size(data->id);
    uint64_t other_bytes = file_bytes - min_u64(file_bytes, price->present_bytes);
    price->stored_bytes = estimate.stored_bytes;
    price->rewrite_s = estimate.write_s + estimate.check_s + 2 * estimate_copy_s(other_bytes, 0);
    return 0;
}

static uint64_t unfiltered_bytes(struct layout layout, const struct shape *chunk)
{
    layout.chunk = *chunk;
    return min_u64(capped_product(layout_chunks(&layout), layout_chunk_bytes(&layout)), MAX_SIZE);
}

int real_data_price_rechunk(struct target *target, const struct shape *chunk,
                            struct rechunk_price *price)
{
    ARENA_SCOPE;
    const struct layout *layout = &target->dataset.layout;
    *price = (struct rechunk_price){UNKNOWN, UNKNOWN, NAN};

    if (target->is_file && !target->program.creates) {
        struct real_data data;
        int result = real_data_open(&data, target);
        if (result == 0 && data.dataset.layout.shape.rank == chunk->rank)
            result = price_from_sample(&data, chunk, price);
        return forgive(real_data_close(&data, result));
    }

    if (!layout->filtered) {
        price->present_bytes = unfiltered_bytes(*layout, &layout->chunk);
        price->stored_bytes = unfiltered_bytes(*layout, chunk);
    }
    return 0;
}

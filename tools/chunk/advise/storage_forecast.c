#include "chunk/advise/internal.h"

#include "hdf5/h5.h"
#include "model/index_blocks.h"
#include "model/requests.h"
#include "space/request_counts.h"

#include <math.h>

/* Where there is no file to count them in: those of a dataset in the root group of a small one. */
#define USUAL_OPENING_REQUESTS 9
#define USUAL_OPENING_BYTES 2500
#define USUAL_OBJECT_BYTES 600

/* The dataset as it is stored with a setup's chunks. */
struct stored_data {
    struct dataset dataset;
    double chunks, bytes;
};

static struct stored_data stored_with(const struct target *target, const struct model_setup *setup)
{
    const struct stored_chunks *stored = &setup->stored;
    struct stored_data data = {.dataset = target->dataset};
    data.dataset.layout = setup->layout;

    /* h5rewrite keeps a dataset's format. */
    if (target->dataset.index <= INDEX_BTREE1)
        data.dataset.index = INDEX_BTREE1;
    else if (!shape_equal(&setup->layout.chunk, &target->dataset.layout.chunk))
        data.dataset.index = newest_index(&data.dataset);

    data.chunks = (double)layout_chunks(&setup->layout);
    if (stored->extent == STORED_SOME)
        data.chunks *= stored->fraction;
    data.bytes = data.chunks * (double)layout_chunk_bytes(&setup->layout) * stored->size_ratio;
    return data;
}

static bool reopens_file(const struct chunk_workload *workload)
{
    const struct recording *recording = workload->recording;

    return recording && recording->conditions.reopens_file;
}

static bool only_reads(const struct chunk_workload *workload)
{
    for (size_t i = 0; i < workload->stream_count; i++)
        if (workload->details[i].writes)
            return false;
    return !workload->target.program.creates;
}

static void imagine_file(struct storage_study *study)
{
    const struct target *target = &study->workload->target;
    struct model_setup setup = workload_setup(study->workload, 0);
    struct stored_data data = stored_with(target, &setup);

    study->opening = (struct request_count){USUAL_OPENING_REQUESTS, USUAL_OPENING_BYTES};
    study->contents = (struct file_contents){
        .file_bytes = (uint64_t)data.bytes,
        .can_be_paged = !target->dataset.file,
        .object_bytes = USUAL_OBJECT_BYTES,
    };
    file_contents_add_data(&study->contents, &data.dataset, data.chunks, data.bytes);
}

int storage_study_start(struct storage_study *study, struct chunk_workload *workload,
                        const struct costs *costs)
{
    struct target *target = &workload->target;
    *study = (struct storage_study){
        .workload = workload,
        .costs = costs,
        .may_page = only_reads(workload) && !reopens_file(workload) &&
                    !target->dataset.type.variable_length,
    };
    if (!target->is_file) {
        imagine_file(study);
        return 0;
    }

    struct request_count no_index;
    if (target_release(target))
        return -1;
    if (requests_to_find(&target->dataset, (struct chunk_list){0}, &study->opening, &no_index))
        return -1;
    return study->may_page ? file_contents_survey(target->dataset.file, &study->contents) : 0;
}

struct pagings storage_study_pagings(const struct storage_study *study,
                                     const struct prediction *prediction)
{
    const struct chunk_workload *workload = study->workload;
    uint64_t memory_bytes = workload->options->memory_bytes;
    if (!study->may_page)
        return (struct pagings){0};

    struct model_setup present = workload_setup(workload, 0);
    struct stored_data before = stored_with(&workload->target, &present);
    struct stored_data after = stored_with(&workload->target, &prediction->setup);

    struct file_contents contents = study->contents;
    if (!shape_equal(&present.layout.chunk, &after.dataset.layout.chunk)) {
        file_contents_add_data(&contents, &before.dataset, -before.chunks, -before.bytes);
        file_contents_add_data(&contents, &after.dataset, after.chunks, after.bytes);
    }
    return pagings_for(&contents,
                       memory_bytes - min_u64(memory_bytes, prediction_peak_bytes(prediction)));
}

/* From the recorded reads to all of them. */
static double scale_of(const struct chunk_reads *reads, const struct traffic *traffic)
{
    if (reads->is_whole || reads->calls == 0)
        return 1;
    return fmax(1, (double)traffic->read_calls / (double)reads->calls);
}

static bool is_users_own(const struct target *target, const struct layout *layout)
{
    return target->is_file && !target->program.creates &&
           shape_equal(&layout->chunk, &target->dataset.layout.chunk);
}

static struct chunk_list list_of(const struct chunk_reads *reads)
{
    return (struct chunk_list){.numbers = reads->numbers, .count = reads->count};
}

/* The user's own index is asked; any other is modelled. */
static int look_up(const struct storage_study *study, const struct dataset *dataset,
                   const struct chunk_reads *reads, struct request_count *index)
{
    struct target *target = &study->workload->target;
    if (!is_users_own(target, &dataset->layout))
        return index_blocks_read(dataset, list_of(reads), index);

    struct request_count opening;
    if (target_release(target))
        return -1;
    return requests_to_find(&target->dataset, list_of(reads), &opening, index);
}

/* A hole has to be looked up too, though nothing is read. */
static int look_up_with_holes(const struct storage_study *study, const struct dataset *dataset,
                              const struct model_setup *setup, struct source *source,
                              struct request_count *index)
{
    struct model_setup full = *setup;
    full.stored = (struct stored_chunks){.extent = STORED_ALL, .size_ratio = 1};

    AUTO(chunk_reads_free) struct chunk_reads reads;
    return chunk_reads_record(&reads, &full, source) ? -1 : look_up(study, dataset, &reads, index);
}

/* What the recorded reads do not show: later reads, writes, and sessions that start cold. */
static void add_unrecorded(const struct storage_study *study, const struct dataset *dataset,
                           const struct traffic *traffic, double scale, struct request_count *index)
{
    double all_blocks = index_blocks_in_all(dataset);
    double block_bytes = index->requests > 0 ? index->bytes / index->requests : 0;
    double written_share =
        fmin(1, (double)traffic->write_calls / (double)layout_chunks(&dataset->layout));

    index->requests = fmax(index->requests, fmin(all_blocks, round(scale * index->requests)));
    index->requests += ceil(written_share * all_blocks);
    index->bytes = index->requests * block_bytes;

    double sessions =
        reopens_file(study->workload) ? (double)study->workload->recording->closes : 1;
    index->requests += fmax(0, sessions - 1) * (study->opening.requests + 1);
}

/* Its raw data's time on the storage is replaced by that of these requests. */
static struct storage_forecast forecast_of(const struct storage_study *study,
                                           const struct model_setup *setup,
                                           const struct traffic *traffic, struct request_count raw,
                                           struct request_count metadata)
{
    const struct costs *costs = study->costs;

    return (struct storage_forecast){
        .requests = raw.requests + metadata.requests,
        .metadata_requests = metadata.requests,
        .seconds = costs_seconds(costs, traffic, &setup->layout) -
                   costs_storage_seconds(costs, traffic) +
                   request_count_seconds(&costs->storage, raw) +
                   request_count_seconds(&costs->storage, metadata),
    };
}

static struct request_count raw_requests(const struct traffic *traffic)
{
    return (struct request_count){.requests = (double)(traffic->read_calls + traffic->write_calls),
                                  .bytes = (double)(traffic->read_bytes + traffic->written_bytes)};
}

static struct storage_forecast forecast_paged(const struct storage_study *study,
                                              const struct model_setup *setup,
                                              const struct traffic *traffic,
                                              const struct chunk_reads *reads,
                                              const struct paging *paging)
{
    struct stored_data data = stored_with(&study->workload->target, setup);
    double page_bytes = (double)paging->page_bytes;
    double chunk_bytes = data.bytes / fmax(1, data.chunks);

    /* Parts of a chunk of several pages would each fetch some of those, which is not modelled. */
    bool is_buffered = chunk_bytes < page_bytes;
    if (data.bytes == 0 || (!is_buffered && traffic->bypasses))
        return (struct storage_forecast){.seconds = INFINITY};

    double per_page = chunks_per_page(chunk_bytes, setup->layout.filtered, paging->page_bytes);
    struct paged_dataset paged = {
        .page_bytes = paging->page_bytes,
        .buffer_bytes = paging->buffer_bytes,
        .chunks_per_page = is_buffered ? per_page : 0,
        .index_start_bytes = study->contents.object_bytes,
        .index_entry_bytes =
            paging->metadata_pages > 1 ? newest_index_entry_bytes(&data.dataset) : 0,
    };
    struct fetched_pages fetched = chunk_reads_fetch(reads, &paged);

    double scale = scale_of(reads, traffic);
    double raw_pages = round(scale * fetched.raw);
    if (paging->buffer_bytes >= paging->file_bytes)
        raw_pages = fmin(raw_pages, ceil(data.chunks / per_page));

    struct hdf5_version reader = h5_built_version();
    double finding_requests = fmax(1, study->opening.requests - paged_open_requests(&reader));
    double metadata_pages =
        pages_met(ceil(study->contents.object_bytes / page_bytes), finding_requests) +
        round(scale * fetched.metadata);

    struct request_count raw = {.requests = raw_pages, .bytes = raw_pages * page_bytes};
    struct request_count metadata = {.requests = paged_open_requests(&reader) + metadata_pages,
                                     .bytes = metadata_pages * page_bytes};
    return forecast_of(study, setup, traffic, is_buffered ? raw : raw_requests(traffic), metadata);
}

/* Its writer may have put the chunks anywhere, so they are looked up. */
static int forecast_own_pages(const struct storage_study *study, const struct model_setup *setup,
                              const struct traffic *traffic, const struct chunk_reads *reads,
                              const struct paging *paging, struct storage_forecast *forecast)
{
    struct target *target = &study->workload->target;
    struct request_count raw, metadata;
    if (target_release(target) ||
        requests_through_pages(&target->dataset, list_of(reads), paging->page_bytes,
                               paging->buffer_bytes, &raw, &metadata))
        return -1;

    double scale = scale_of(reads, traffic);
    if (paging->buffer_bytes >= paging->file_bytes && raw.bytes > 0)
        scale = fmin(scale, fmax(1, (double)paging->file_bytes / raw.bytes));

    raw =
        (struct request_count){.requests = round(scale * raw.requests), .bytes = scale * raw.bytes};
    *forecast = forecast_of(study, setup, traffic, raw, metadata);
    return 0;
}

static int forecast_unpaged(const struct storage_study *study, const struct model_setup *setup,
                            struct source *source, const struct traffic *traffic,
                            const struct chunk_reads *reads, struct storage_forecast *forecast)
{
    struct stored_data data = stored_with(&study->workload->target, setup);

    struct request_count metadata;
    int result = setup->stored.extent == STORED_SOME
                     ? look_up_with_holes(study, &data.dataset, setup, source, &metadata)
                     : look_up(study, &data.dataset, reads, &metadata);
    if (result)
        return -1;

    add_unrecorded(study, &data.dataset, traffic, scale_of(reads, traffic), &metadata);
    metadata.requests += study->opening.requests;
    metadata.bytes += study->opening.bytes;

    *forecast = forecast_of(study, setup, traffic, raw_requests(traffic), metadata);
    return 0;
}

int storage_forecast(const struct storage_study *study, const struct model_setup *setup,
                     struct source *source, const struct traffic *traffic,
                     const struct pagings *pagings, struct storage_forecast *forecasts)
{
    struct chunk_reads reads;

    int result = chunk_reads_record(&reads, setup, source);
    if (result == 0)
        result = forecast_unpaged(study, setup, source, traffic, &reads, &forecasts[0]);

    for (size_t i = 0; i < pagings->count && result == 0; i++) {
        const struct paging *paging = &pagings->items[i];

        forecasts[1 + i] = forecast_paged(study, setup, traffic, &reads, paging);
        if (!paging->is_new && isfinite(forecasts[1 + i].seconds) &&
            is_users_own(&study->workload->target, &setup->layout))
            result = forecast_own_pages(study, setup, traffic, &reads, paging, &forecasts[1 + i]);
    }

    chunk_reads_free(&reads);
    return result;
}

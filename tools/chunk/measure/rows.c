#include "chunk/measure/measure.h"

#include "app/progress.h"
#include "app/scratch.h"
#include "base/resource_limits.h"
#include "team/team.h"

#include <math.h>

/* A modelled row is sampled beyond this many visits to chunks: about two seconds, or 50 ms beside
 * advice. */
#define ROW_VISITS 100000000
#define ADVICE_ROW_VISITS 3000000

static struct label spill_label(uint64_t capacity, const struct traffic *modelled)
{
    if (capacity == 0)
        return label_format(" ->file (no chunk fits)");
    if (modelled->capacity_evictions + modelled->collision_evictions == 0)
        return (struct label){.text = ""};
    return label_format(" ->file (%zu evicted for room, %zu by slot collision)",
                        modelled->capacity_evictions, modelled->collision_evictions);
}

/* Under --verbose, a line on what the model says of this rank's cache. */
static void show_cache(const struct model_setup *setup, const struct traffic *modelled)
{
    if (!progress_verbose())
        return;

    uint64_t capacity = cache_capacity(&setup->cache, &setup->layout);
    progress_detail("cache (modelled%s): entry size %s, capacity %zu, entries used %zu, slots used "
                    "%zu of %zu%s",
                    modelled->sampled ? ", sampled" : "",
                    label_bytes((double)layout_chunk_bytes(&setup->layout)).text, capacity,
                    modelled->peak_entries, modelled->peak_entries, setup->cache.slots,
                    spill_label(capacity, modelled).text);
}

/* Collective. Turns this rank's row into that of all ranks. */
static int join_ranks(struct rows *rows, const struct model_setup *setup,
                      const struct source *source, const struct traffic *modelled)
{
    if (team_size() == 1)
        return 0;

    if (rank_totals_gather(setup, modelled, &rows->measurement, &rows->row.ranks))
        return -1;
    if (team_rank() > 0)
        return 0;
    return shared_chunks_count(setup, source->pattern, &rows->row.shared_chunks);
}

static uint64_t visit_limit(const struct chunk_options *options)
{
    if (options->exact)
        return ALL_VISITS;
    return options->advise ? ADVICE_ROW_VISITS : ROW_VISITS;
}

static void note_estimates(struct messages *messages, const struct traffic *traffic)
{
    if (traffic->sampled)
        messages_note(messages, "~ marks figures that are sampled: scaled up from the first "
                                "accesses. --exact models them all.");
    else if (traffic->estimated)
        messages_note(messages, "~ marks an estimate: compressed sizes depend on the data, and "
                                "uncached transfers on where chunks and buffers lie.");
}

static int model_row(struct rows *rows, const struct model_setup *setup, size_t stream)
{
    struct source *source = rows->workload->streams[stream].source;
    struct traffic *traffic = &rows->measurement.traffic;

    uint64_t begun_ns = gauge_tic();
    if (forecast(setup, source, visit_limit(rows->workload->options), traffic))
        return -1;
    rows->row.model_s = (double)gauge_toc(begun_ns) / NS_PER_S;

    /* The model knows nothing of the heap that holds such values. */
    if (rows->workload->target.dataset.type.variable_length)
        traffic->estimated = ESTIMATED_ALL;

    struct traffic own = *traffic;
    show_cache(setup, &own);
    if (join_ranks(rows, setup, source, &own))
        return -1;

    rows->row.peak_cache_bytes =
        capped_product(traffic->peak_entries, layout_chunk_bytes(&setup->layout));
    note_estimates(rows->workload->messages, traffic);
    return 0;
}

/* The most that HDF5's cache will hold. With w0 = 1 it may outgrow its size, up to its slots. */
static uint64_t cache_peak_bytes(const struct model_setup *setup, const struct pattern *pattern)
{
    if (!pattern || setup->layout.chunk.rank == 0)
        return 0;

    const struct cache *cache = &setup->cache;
    uint64_t chunk_bytes = layout_chunk_bytes(&setup->layout);
    uint64_t touched_chunks = (uint64_t)pattern_chunks(pattern, &setup->layout);
    uint64_t room_bytes = cache->w0 < 1 ? cache->bytes : capped_product(cache->slots, chunk_bytes);

    return min_u64(room_bytes, capped_product(touched_chunks, chunk_bytes));
}

static int check_memory(const struct model_setup *setup, const struct pattern *pattern)
{
    const struct layout *layout = &setup->layout;
    uint64_t cache_bytes = cache_peak_bytes(setup, pattern);
    if (system_need_memory("the chunk cache", cache_bytes))
        return -1;
    if (!pattern)
        return 0;

    double chunks =
        layout->chunk.rank ? pattern_visits(pattern, layout) / (double)pattern_windows(pattern) : 0;
    uint64_t buffer_bytes = capped_product(shape_elements(&pattern->window), layout->element_bytes);
    uint64_t window_bytes = transfer_memory_bytes(layout, buffer_bytes, (uint64_t)chunks);
    return system_need_memory("one window and the cache", window_bytes + cache_bytes);
}

/* Makes sure of a scratch dataset in its starting state. */
static int prepare_scratch(struct rows *rows, size_t stream)
{
    struct chunk_workload *workload = rows->workload;
    struct target *target = &workload->target;
    const struct layout *layout = &target->dataset.layout;
    bool partial = false;

    if (!rows->scratch_is_reusable) {
        if (scratch_remove(rows->scratch_path))
            return -1;

        rows->scratch_path = scratch_dataset_create(target, &layout->chunk,
                                                    workload->streams[stream].source, &partial);
        if (!rows->scratch_path)
            return -1;
    }

    /* A write leaves the chunks where they were only if all are there, at a fixed size. */
    bool chunks_stay = !layout->filtered && target->stored.extent == STORED_ALL;
    rows->scratch_is_reusable = !partial && (chunks_stay || !workload->details[stream].writes);
    return 0;
}

/* Each call for a filtered chunk moves one whole chunk. */
static uint64_t moved_bytes(const struct traffic *traffic, const struct layout *layout)
{
    if (layout->filtered)
        return (traffic->read_calls + traffic->write_calls) * layout_chunk_bytes(layout);
    return traffic->read_bytes + traffic->written_bytes;
}

/* Runs the model beside a measurement, if something needs what the file driver cannot see. */
static int model_beside(const struct model_setup *setup, struct source *source,
                        struct traffic *measured, struct traffic *modelled)
{
    const struct layout *layout = &setup->layout;
    if (layout->chunk.rank == 0)
        return 0;

    /* Edge chunks that skip the filters may move in pieces, which the driver cannot tell from
     * chunks. */
    bool moves_pieces =
        layout->filtered && layout->raw_edges && cache_capacity(&setup->cache, layout) == 0;
    bool shows_cache = progress_verbose() || team_size() > 1;
    if (!moves_pieces && !shows_cache)
        return 0;

    if (forecast(setup, source, ALL_VISITS, modelled))
        return -1;
    if (moves_pieces)
        measured->moved_bytes = modelled->moved_bytes;

    show_cache(setup, modelled);
    return 0;
}

static int measure_row(struct rows *rows, const struct model_setup *setup, size_t stream)
{
    struct chunk_workload *workload = rows->workload;
    struct source *source = workload->streams[stream].source;
    if (check_memory(setup, source->pattern))
        return -1;

    bool in_place = workload_reads_in_place(workload, stream);
    if (!in_place && prepare_scratch(rows, stream))
        return -1;
    if (measure_accesses(&workload->target, in_place ? NULL : rows->scratch_path, &setup->cache,
                         source, &rows->measurement))
        return -1;

    struct traffic *measured = &rows->measurement.traffic;
    measured->moved_bytes = moved_bytes(measured, &setup->layout);

    struct traffic modelled = {0};
    if (model_beside(setup, source, measured, &modelled))
        return -1;
    return join_ranks(rows, setup, source, &modelled);
}

static void start_row(struct rows *rows, size_t stream, const struct cache *cache)
{
    const struct chunk_workload *workload = rows->workload;
    const struct dataset *dataset = &workload->target.dataset;
    const struct stream_details *details = &workload->details[stream];

    rank_records_free(&rows->row.ranks);
    rows->row = (struct chunk_row){
        .name = details->name,
        .window = workload->recording ? NULL : &workload->streams[stream].typical.window,
        .recorded = workload->recording ? dataset : NULL,
        .scale = details->scale,
        .weight = workload->streams[stream].weight,
        .has_cache = dataset->layout.chunk.rank > 0,
        .cache = *cache,
        .measurement = &rows->measurement,
        .distinct_bytes = details->distinct_bytes,
        .is_modelled = workload->options->model,
    };
}

static double efficiency_of(const struct chunk_row *row, const struct dataset *dataset)
{
    /* Heap reads arrive at the driver like chunks, so variable-length data has none. */
    if (row->distinct_bytes == UNKNOWN || dataset->type.variable_length)
        return NAN;
    return (double)row->distinct_bytes / (double)row->measurement->traffic.moved_bytes;
}

size_t rows_count(const struct rows *rows)
{
    return rows->workload->stream_count * chunk_options_cache_count(rows->workload->options);
}

const struct chunk_row *rows_run(struct rows *rows, size_t number)
{
    const struct chunk_workload *workload = rows->workload;
    const struct dataset *dataset = &workload->target.dataset;
    struct chunk_row *row = &rows->row;

    size_t caches = chunk_options_cache_count(workload->options);
    size_t stream = number / caches;
    struct model_setup setup = workload_setup(workload, number % caches);
    start_row(rows, stream, &setup.cache);

    step_begin("%s %s %s, cache %s", row->is_modelled ? "modelling" : "measuring", row->name,
               row->window ? label_shape(row->window, "x").text : dataset->name,
               label_bytes((double)setup.cache.bytes).text);
    progress_show((double)stream / (double)workload->stream_count);
    int result =
        row->is_modelled ? model_row(rows, &setup, stream) : measure_row(rows, &setup, stream);
    if (step_end(result)) {
        row->skipped = workload_excuse_failure(workload);
        if (row->skipped)
            messages_warn(workload->messages, "a row is skipped: %s", row->skipped);
        return row->skipped ? row : NULL;
    }

    row->efficiency = efficiency_of(row, dataset);
    return row;
}

static void note_efficiency_limits(const struct chunk_workload *workload)
{
    const struct target *target = &workload->target;

    if (target->dataset.type.variable_length && workload->options->model)
        messages_note(workload->messages, "The model counts the chunks of variable-length data, "
                                          "but not the heap that holds its values.");
    else if (target->dataset.type.variable_length)
        messages_note(workload->messages, "Variable-length values lie in a heap, whose reads are "
                                          "counted with the chunks', so there is no efficiency.");

    if (target->is_file && target->stored.extent != STORED_ALL && !target->program.creates)
        messages_note(workload->messages, "Chunks that were never written are read from nowhere, "
                                          "which raises the efficiency.");
}

int rows_finish(struct rows *rows)
{
    if (rows_count(rows) > 0)
        note_efficiency_limits(rows->workload);

    rank_records_free(&rows->row.ranks);
    return scratch_remove(rows->scratch_path);
}

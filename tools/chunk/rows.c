/* The table: each part of a study, with each cache, through the library or the model. */
#include "study.h"

#include "app/scratch.h"
#include "base/memory.h"
#include "base/system.h"
#include "measurement.h"
#include "scratch_dataset.h"
#include "stored_chunks.h"
#include "team/team.h"

#include <math.h>

/* A modelled row is sampled beyond this many visits to chunks: about two seconds, or 50 ms beside
 * advice. */
#define ROW_VISITS 100000000
#define ADVICE_ROW_VISITS 3000000

struct rows {
    struct study *study;
    const char *staged;
    bool reusable;
    struct measurement measurement;
};

static void show_cache(const struct model_setup *setup, const struct traffic *traffic)
{
    uint64_t spilled = traffic->capacity_evictions + traffic->collision_evictions;
    uint64_t capacity = cache_capacity(&setup->cache, &setup->layout);
    progress_detail("cache (modelled%s): entry size %s, capacity %zu, entries used %zu, slots used "
                    "%zu of %zu%s",
                    traffic->sampled ? ", sampled" : "",
                    label_bytes((double)layout_chunk_bytes(&setup->layout)).text, capacity,
                    traffic->peak_entries, traffic->peak_entries, setup->cache.slots,
                    !capacity ? " ->file (no chunk fits)"
                    : spilled
                        ? label_format(" ->file (%zu evicted for room, %zu by slot collision)",
                                       traffic->capacity_evictions, traffic->collision_evictions)
                              .text
                        : "");
}

static const char *estimated_fields(const struct traffic *traffic)
{
    struct key_list fields = {0};
    if (traffic->estimated & ESTIMATED_READ_BYTES)
        key_list_add(&fields, KEYS(KEY_read_bytes));
    if (traffic->estimated & ESTIMATED_WRITTEN_BYTES && traffic->write_calls)
        key_list_add(&fields, KEYS(KEY_written_bytes));
    if (traffic->estimated & ESTIMATED_CALLS)
        key_list_add(&fields, KEYS(KEY_read_calls));
    if (traffic->estimated & ESTIMATED_CALLS && traffic->write_calls)
        key_list_add(&fields, KEYS(KEY_write_calls));
    if (traffic->estimated == ESTIMATED_ALL)
        key_list_add(&fields, KEYS(KEY_efficiency));
    if (traffic->sampled)
        key_list_add(&fields,
                     KEYS(KEY_hits, KEY_misses, KEY_capacity_evictions, KEY_collision_evictions));
    return keys_text(fields.keys);
}

static int model_row(struct rows *rows, const struct model_setup *setup, struct source *source,
                     json_t *row)
{
    const struct request *request = rows->study->request;
    struct traffic *traffic = &rows->measurement.traffic;
    uint64_t tic = gauge_tic();
    if (forecast(setup, source,
                 request->exact    ? 0
                 : request->advise ? ADVICE_ROW_VISITS
                                   : ROW_VISITS,
                 traffic))
        return -1;
    put_real(row, KEY_model_s, (double)gauge_toc(tic) / 1e9);
    struct traffic own = *traffic;
    show_cache(setup, &own);
    if (team_size() > 1 &&
        shares_join(rows->study, setup, source->pattern, &own, &rows->measurement, row))
        return -1;
    put_count(row, KEY_calls, traffic->accesses);
    put_real(row, KEY_elapsed_s, NAN);
    put_real(row, KEY_metadata_bytes, NAN);
    put_count(row, KEY_hits, traffic->hits);
    put_count(row, KEY_misses, traffic->misses);
    put_count(row, KEY_capacity_evictions, traffic->capacity_evictions);
    put_count(row, KEY_collision_evictions, traffic->collision_evictions);
    put_count(row, KEY_peak_cache_bytes,
              capped_product(traffic->peak_entries, layout_chunk_bytes(&setup->layout)));
    put_text(row, KEY_estimated, estimated_fields(traffic));
    put_flag(row, KEY_sampled, traffic->sampled);
    if (traffic->sampled)
        report_note(rows->study->report, "~ marks figures that are sampled: scaled up from the "
                                         "first accesses. --exact models them all.");
    else if (traffic->estimated)
        report_note(rows->study->report,
                    "~ marks an estimate: compressed sizes depend on the data, and "
                    "uncached transfers on where chunks and buffers lie.");
    return 0;
}

/* Makes sure of a scratch dataset in its starting state, where the part needs one. */
static int restage(struct rows *rows, size_t part)
{
    struct target *target = &rows->study->target;
    const struct layout *layout = &target->dataset.layout;
    bool writes = rows->study->uses[part].writes, partial = false;
    if (target->is_file && !writes && !target->program.creates)
        return 0;
    if (!rows->reusable) {
        if (scratch_remove(rows->staged) ||
            !(rows->staged = scratch_dataset_create(target, &layout->chunk,
                                                    rows->study->parts[part].source, &partial)))
            return -1;
    }
    rows->reusable =
        !partial && !(writes && (layout->filtered || target->stored.extent != STORED_ALL));
    return 1;
}

/* Each call for a filtered chunk moves one whole chunk. */
static int count_moved(const struct model_setup *setup, struct source *source,
                       struct traffic *traffic, struct traffic *modelled)
{
    const struct layout *layout = &setup->layout;
    traffic->moved_bytes =
        layout->filtered ? (traffic->read_calls + traffic->write_calls) * layout_chunk_bytes(layout)
                         : traffic->read_bytes + traffic->written_bytes;
    /* But edge chunks that skip the filters may move in pieces, which the driver cannot tell from
     * chunks. */
    bool mixed = layout->filtered && layout->raw_edges && !cache_capacity(&setup->cache, layout);
    if (!layout->chunk.rank || (!mixed && !progress_verbose() && team_size() == 1))
        return 0;
    if (forecast(setup, source, 0, modelled))
        return -1;
    if (mixed)
        traffic->moved_bytes = modelled->moved_bytes;
    show_cache(setup, modelled);
    return 0;
}

static int measure_row(struct rows *rows, const struct model_setup *setup, size_t part, json_t *row)
{
    struct measurement *measurement = &rows->measurement;
    struct source *source = rows->study->parts[part].source;
    uint64_t touched = source->pattern && setup->layout.chunk.rank
                           ? (uint64_t)pattern_chunks(source->pattern, &setup->layout)
                           : 0;
    uint64_t held = setup->cache.w0 < 1
                        ? setup->cache.bytes
                        : capped_product(setup->cache.slots, layout_chunk_bytes(&setup->layout));
    if (system_need_memory(
            "the chunk cache",
            min_u64(held, capped_product(touched, layout_chunk_bytes(&setup->layout)))) ||
        (source->pattern &&
         system_need_memory("one window", capped_product(shape_elements(&source->pattern->window),
                                                         setup->layout.element_bytes))))
        return -1;
    struct traffic modelled = {0};
    int staged = restage(rows, part);
    if (staged < 0 ||
        measure_accesses(&rows->study->target, staged ? rows->staged : NULL, &setup->cache, source,
                         measurement) ||
        count_moved(setup, source, &measurement->traffic, &modelled) ||
        (team_size() > 1 &&
         shares_join(rows->study, setup, source->pattern, &modelled, measurement, row)))
        return -1;
    put_timing(row, &measurement->timer, &measurement->samples);
    put_count(row, KEY_metadata_bytes, measurement->traffic.metadata_bytes);
    return 0;
}

static int add_row(struct rows *rows, size_t part, size_t cache)
{
    struct study *study = rows->study;
    const struct use *use = &study->uses[part];
    const struct traffic *traffic = &rows->measurement.traffic;
    const struct pattern *pattern = study->parts[part].source->pattern;
    struct model_setup setup = study_problem(study, NULL).setup;
    setup.cache = request_cache(study->request, cache, &setup.layout, &study->target.default_cache);
    json_t *row = report_add_row(study->report, use->name);
    put_shape(row, KEY_window, pattern ? &pattern->window : NULL);
    if (!pattern) {
        put_text(row, KEY_file, study->target.dataset.file);
        put_text(row, KEY_dataset, study->target.dataset.name);
    }
    put_real(row, KEY_scale, use->scale);
    put_real(row, KEY_weight, study->parts[part].weight);
    put_count(row, KEY_cache_bytes, setup.layout.chunk.rank ? setup.cache.bytes : UINT64_MAX);
    put_count(row, KEY_slots, setup.layout.chunk.rank ? setup.cache.slots : UINT64_MAX);
    put_real(row, KEY_w0, setup.layout.chunk.rank ? setup.cache.w0 : NAN);
    step_begin("%s %s %s, cache %s", study->request->model ? "modelling" : "measuring", use->name,
               pattern ? label_shape(&pattern->window, "x").text : study->target.dataset.name,
               label_bytes((double)setup.cache.bytes).text);
    progress_show((double)part / (double)study->count);
    if (step_end(study->request->model ? model_row(rows, &setup, study->parts[part].source, row)
                                       : measure_row(rows, &setup, part, row)))
        return -1;
    put_count(row, KEY_requested_bytes, traffic->requested_bytes);
    put_count(row, KEY_distinct_bytes, use->distinct_bytes);
    put_count(row, KEY_read_bytes, traffic->read_bytes);
    put_count(row, KEY_written_bytes, traffic->written_bytes);
    put_count(row, KEY_read_calls, traffic->read_calls);
    put_count(row, KEY_write_calls, traffic->write_calls);
    /* Heap reads arrive at the driver like chunks, and holes are had for nothing: either would
     * flatter. */
    bool exists = use->distinct_bytes != UINT64_MAX && !study->target.dataset.type.variable_length;
    put_real(row, KEY_efficiency,
             exists ? (double)use->distinct_bytes / (double)traffic->moved_bytes : NAN);
    return 0;
}

int study_rows(struct study *study)
{
    const struct target *target = &study->target;
    struct rows *rows = memory_new(1, sizeof *rows);
    int result = 0;
    if (!rows)
        return -1;
    rows->study = study;
    for (size_t part = 0; !result && part < study->count; part++)
        for (size_t cache = 0; !result && cache < max_u64(1, study->request->caches.count); cache++)
            result = add_row(rows, part, cache);
    if (target->dataset.type.variable_length)
        report_note(study->report,
                    study->request->model
                        ? "The model counts the chunks of variable-length data, but not the "
                          "heap that holds its values."
                        : "Variable-length values lie in a heap, whose reads are counted with "
                          "the chunks', so there is no efficiency.");
    if (target->is_file && target->stored.extent != STORED_ALL && !target->program.creates)
        report_note(
            study->report,
            "Chunks that were never written are read from nowhere, which raises the efficiency.");
    result |= scratch_remove(rows->staged);
    free(rows);
    return result;
}

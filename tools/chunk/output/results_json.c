/* chunk's parameters and rows in its report, for a workload or a study of codecs. */
#include "chunk/output/internal.h"

#include <math.h>

/* clang-format off */
const enum key chunk_columns[] = {
    KEY_name, KEY_file, KEY_dataset, KEY_window, KEY_scale, KEY_weight,
    KEY_cache_bytes, KEY_slots, KEY_w0,
    KEY_requested_bytes, KEY_distinct_bytes, KEY_read_bytes, KEY_written_bytes,
    KEY_read_calls, KEY_write_calls, KEY_metadata_bytes, KEY_efficiency,
    TIMED_KEYS,
    KEY_hits, KEY_misses, KEY_capacity_evictions, KEY_collision_evictions, KEY_peak_cache_bytes,
    KEY_model_s, KEY_estimated, KEY_sampled,
    KEY_ranks, KEY_shared_chunks, KEY_slowest_rank, KEY_imbalance, KEY_skipped,
    KEY_setting, KEY_compression_ratio, KEY_stored_bytes, KEY_read_bytes_per_s,
    KEY_write_bytes_per_s, KEY_readable_by,
    KEY_NONE,
};

/* clang-format on */

static const enum key rank_figure_keys[] = {
    [RANK_READ_BYTES] = KEY_read_bytes,
    [RANK_READ_CALLS] = KEY_read_calls,
    [RANK_ENTRY_BYTES] = KEY_entry_bytes,
    [RANK_CAPACITY] = KEY_capacity,
    [RANK_ENTRIES] = KEY_entries,
    [RANK_CAPACITY_EVICTIONS] = KEY_capacity_evictions,
    [RANK_COLLISION_EVICTIONS] = KEY_collision_evictions,
    [RANK_FIGURE_COUNT] = KEY_NONE,
};

static const char *test_name(const struct chunk_options *options)
{
    if (options->classic_test)
        return TEST_CLASSIC;
    return options->trace ? TEST_TRACE : TEST_WINDOWS;
}

/* The values of --cache, or NULL if there are none. */
static const char *caches_text(const struct sweep *caches)
{
    if (caches->count == 0)
        return NULL;

    const char *text = "";
    for (size_t i = 0; i < caches->count; i++) {
        const struct sweep_value *size = &caches->values[i];
        const char *unit = size->in_chunks ? "chunks" : "";

        text = text_join(text, ",", label_format("%.0f%s", size->number, unit).text);
    }
    return text;
}

void report_put_options(json_t *report, const struct chunk_options *options)
{
    ARENA_SCOPE;
    json_t *parameters = report_parameters(report);

    put_text(parameters, KEY_test, test_name(options));
    put_text(parameters, KEY_file, options->file);
    put_text(parameters, KEY_trace, options->trace);
    put_text(parameters, KEY_pattern, chosen_names(options->orders, order_names));
    put_text(parameters, KEY_op, chosen_names(options->operations, transfer_names));
    put_count(parameters, KEY_count, options->window_limit > 0 ? options->window_limit : UNKNOWN);

    put_text(parameters, KEY_cache, caches_text(&options->caches));
    put_count(parameters, KEY_slots, options->slots);
    put_real(parameters, KEY_w0, options->w0);

    put_flag(parameters, KEY_fresh, options->fresh);
    put_flag(parameters, KEY_model, options->model);
    put_flag(parameters, KEY_advise, options->advise);
    put_count(parameters, KEY_memory_bytes, options->memory_bytes);
    put_count(parameters, KEY_seed, options->seed);
    storage_options_report(&options->storage, report);

    if (options->trace) {
        report_put_diagnosed(report, true);
        put_text(parameters, KEY_dataset, options->dataset_name);
    }
}

void report_put_workload(json_t *report, const struct chunk_workload *workload)
{
    json_t *parameters = report_parameters(report);
    const struct dataset *dataset = &workload->target.dataset;
    bool is_chunked = dataset->layout.chunk.rank > 0;

    put_text(parameters, KEY_dataset, dataset->name);
    put_dataset(parameters, dataset);
    put_count(parameters, KEY_chunk_bytes,
              is_chunked ? layout_chunk_bytes(&dataset->layout) : UNKNOWN);

    for (size_t i = 0; i < workload->window_count; i++)
        add_text(put_array(parameters, KEY_window), workload->window_names[i]);
}

void report_put_modelled_versions(json_t *report, const struct trace *trace)
{
    ARENA_SCOPE;
    struct names versions = {0};
    const char *list = "";

    for (size_t i = 0; i < trace->count; i++) {
        struct label version = label_hdf5_version(&trace->recordings[i].conditions.hdf5);
        size_t known = versions.count;
        if (names_add(&versions, version.text) == (ssize_t)known)
            list = text_join(list, " and ", version.text);
    }

    if (*list)
        put_text(report_environment(report), KEY_hdf5, list);
    names_free(&versions);
}

void report_put_diagnosed(json_t *report, bool diagnosed)
{
    put_flag(report_parameters(report), KEY_diagnosed, diagnosed);
}

static void put_settings(json_t *object, const struct chunk_row *row)
{
    put_shape(object, KEY_window, row->window);
    if (row->recorded) {
        put_text(object, KEY_file, row->recorded->file);
        put_text(object, KEY_dataset, row->recorded->name);
    }
    put_real(object, KEY_scale, row->scale);
    put_real(object, KEY_weight, row->weight);

    put_count(object, KEY_cache_bytes, row->has_cache ? row->cache.bytes : UNKNOWN);
    put_count(object, KEY_slots, row->has_cache ? row->cache.slots : UNKNOWN);
    put_real(object, KEY_w0, row->has_cache ? row->cache.w0 : NAN);
}

static void put_ranks(json_t *report, json_t *object, const struct chunk_row *row)
{
    if (row->ranks.count == 0)
        return;

    ranks_add(report, object, &row->ranks, rank_figure_keys);
    put_count(object, KEY_shared_chunks, row->shared_chunks);

    for (size_t rank = 0; rank < row->ranks.count; rank++) {
        bool spilled = rank_cache_spilled(&row->ranks.records[rank]);
        put_text(ranks_latest_row(report, rank), KEY_spilled, spilled ? "->file" : NULL);
    }
}

/* The names of the columns whose figures are not exact, or NULL. */
static const char *estimated_columns(const struct traffic *traffic)
{
    struct key_list list = {0};
    bool writes = traffic->write_calls > 0;

    if (traffic->estimated & ESTIMATED_READ_BYTES)
        key_list_add(&list, KEYS(KEY_read_bytes));
    if (writes && (traffic->estimated & ESTIMATED_WRITTEN_BYTES))
        key_list_add(&list, KEYS(KEY_written_bytes));
    if (traffic->estimated & ESTIMATED_CALLS)
        key_list_add(&list, KEYS(KEY_read_calls));
    if (writes && (traffic->estimated & ESTIMATED_CALLS))
        key_list_add(&list, KEYS(KEY_write_calls));
    if (traffic->estimated == ESTIMATED_ALL)
        key_list_add(&list, KEYS(KEY_efficiency));
    if (traffic->sampled)
        key_list_add(&list,
                     KEYS(KEY_hits, KEY_misses, KEY_capacity_evictions, KEY_collision_evictions));

    return keys_text(list.keys);
}

static void put_modelled(json_t *object, const struct chunk_row *row)
{
    const struct traffic *traffic = &row->measurement->traffic;

    put_count(object, KEY_calls, traffic->accesses);
    put_null(object, KEY_elapsed_s);
    put_null(object, KEY_metadata_bytes);

    put_count(object, KEY_hits, traffic->hits);
    put_count(object, KEY_misses, traffic->misses);
    put_count(object, KEY_capacity_evictions, traffic->capacity_evictions);
    put_count(object, KEY_collision_evictions, traffic->collision_evictions);
    put_count(object, KEY_peak_cache_bytes, row->peak_cache_bytes);

    put_text(object, KEY_estimated, estimated_columns(traffic));
    put_flag(object, KEY_sampled, traffic->sampled);
}

static void put_measured(json_t *object, const struct measurement *measurement)
{
    struct timing timing = timing_of(&measurement->timer, &measurement->samples);

    put_timing(object, &timing);
    put_count(object, KEY_metadata_bytes, measurement->traffic.metadata_bytes);
}

/* What both a measured and a modelled row have. */
static void put_traffic(json_t *object, const struct chunk_row *row)
{
    const struct traffic *traffic = &row->measurement->traffic;

    put_count(object, KEY_requested_bytes, traffic->requested_bytes);
    put_count(object, KEY_distinct_bytes, row->distinct_bytes);
    put_count(object, KEY_read_bytes, traffic->read_bytes);
    put_count(object, KEY_written_bytes, traffic->written_bytes);
    put_count(object, KEY_read_calls, traffic->read_calls);
    put_count(object, KEY_write_calls, traffic->write_calls);
    put_real(object, KEY_efficiency, row->efficiency);
}

void report_add_chunk_row(json_t *report, const struct chunk_row *row)
{
    json_t *object = report_add_row(report, row->name);

    put_settings(object, row);
    if (row->skipped) {
        put_text(object, KEY_skipped, row->skipped);
        return;
    }

    if (row->is_modelled)
        put_real(object, KEY_model_s, row->model_s);
    put_ranks(report, object, row);

    if (row->is_modelled)
        put_modelled(object, row);
    else
        put_measured(object, row->measurement);
    put_traffic(object, row);
}

static void add_row(json_t *report, const struct codec_study *study, const struct codec_row *row)
{
    json_t *object = report_add_row(report, row->name);
    bool has_size = !row->skipped || row->is_present;

    put_text(object, KEY_setting, row->is_present ? key_name(KEY_present) : NULL);
    put_real(object, KEY_compression_ratio,
             has_size ? study->plain_bytes / row->stored_bytes : NAN);
    put_count(object, KEY_stored_bytes, has_size ? (uint64_t)round(row->stored_bytes) : UNKNOWN);
    put_real(object, KEY_read_bytes_per_s, row->skipped ? NAN : row->read_bytes_per_s);
    put_real(object, KEY_write_bytes_per_s, row->skipped ? NAN : row->write_bytes_per_s);
    put_text(object, KEY_readable_by, codec_readers(&row->filters));
    put_text(object, KEY_skipped, row->skipped);

    if (row->is_estimate && !row->skipped)
        put_text(object, KEY_estimated, keys_text(KEYS(KEY_compression_ratio, KEY_stored_bytes)));
}

static void put_choice(json_t *advice, enum key key, const struct codec_study *study,
                       const struct codec_row *row, struct rewrites *rewrites)
{
    const struct dataset *dataset = &study->target->dataset;
    if (!row) {
        put_null(advice, key);
        return;
    }

    struct plan plan = {.filter = row->name};
    if (dataset->storage != STORAGE_CHUNKED)
        plan.chunk = study->chunk;

    size_t rewrite = rewrites_add(rewrites, &plan, dataset, NULL);
    json_t *choice = put_object(advice, key);
    put_text(choice, KEY_name, row->name);
    put_real(choice, KEY_speedup, codec_speedup(study, row));
    put_text(choice, KEY_fix, rewrite == NO_REWRITE ? NULL : rewrites_command(rewrites, rewrite));
}

void report_put_codecs(json_t *report, const struct codec_study *study, struct rewrites *rewrites)
{
    ARENA_SCOPE;
    json_t *parameters = report_parameters(report);
    put_text(parameters, KEY_test, TEST_CODECS);
    put_text(parameters, KEY_file, study->target->dataset.file);
    put_text(parameters, KEY_dataset, study->target->dataset.name);
    put_dataset(parameters, &study->target->dataset);

    for (size_t i = 0; i < study->count; i++)
        add_row(report, study, &study->rows[i]);
    rows_sort(report_rows(report), KEY_compression_ratio, DESCENDING);

    json_t *advice = put_object(report, KEY_advice);
    struct rewrites unplanned = {0};
    put_shape(advice, KEY_chunk, &study->chunk);
    put_count(advice, KEY_sample_bytes, study->sample_bytes);
    put_choice(advice, KEY_codec, study, study->recommended, rewrites);
    put_choice(advice, KEY_plugin_codec, study, study->with_plugin, &unplanned);
    rewrites_free(&unplanned);
}

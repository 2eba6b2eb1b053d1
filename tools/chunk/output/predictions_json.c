#include "chunk/output/internal.h"

#include <math.h>

static void put_stream_prediction(json_t *object, const struct stream_prediction *stream)
{
    const char *estimated =
        stream->sampled ? keys_text(KEYS(KEY_read_calls, KEY_write_calls)) : NULL;

    put_text(object, KEY_name, stream->name);
    put_shape(object, KEY_window, stream->window);
    put_count(object, KEY_read_calls, stream->read_calls);
    put_count(object, KEY_write_calls, stream->write_calls);
    put_real(object, KEY_predicted_s, stream->predicted_s);
    put_text(object, KEY_estimated, estimated);
    put_real(object, KEY_lone_window_s, stream->lone_window_s);
    if (isnan(stream->requests))
        return;

    put_count(object, KEY_requests, nearest_count(stream->requests));
    put_count(object, KEY_metadata_requests, nearest_count(stream->metadata_requests));
    if (stream->sampled || stream->lacks_heap)
        put_text(object, KEY_estimated,
                 keys_text(KEYS(KEY_read_calls, KEY_write_calls, KEY_requests, KEY_predicted_s)));
}

static void put_setting(json_t *object, const struct setting *setting)
{
    const struct prediction *prediction = setting->prediction;
    const struct layout *layout = &prediction->setup.layout;
    const struct cache *cache = &prediction->setup.cache;

    put_shape(object, KEY_chunk, &layout->chunk);
    put_count(object, KEY_bytes, cache->bytes);
    put_count(object, KEY_slots, cache->slots);
    put_real(object, KEY_w0, cache->w0);

    if (setting->paging.page_bytes > 0) {
        put_count(object, KEY_page_bytes, setting->paging.page_bytes);
        put_count(object, KEY_page_buffer_bytes, setting->paging.buffer_bytes);
        put_count(object, KEY_file_bytes, setting->paging.file_bytes);
    }

    put_real(object, KEY_predicted_s, setting->predicted_s);
    put_flag(object, KEY_sampled, prediction->sampled);
    put_count(object, KEY_chunks, layout_chunks(layout));
    put_count(object, KEY_padding_bytes, layout_padding_bytes(layout));

    for (size_t i = 0; i < setting->stream_count; i++)
        put_stream_prediction(add_object(put_array(object, KEY_patterns)), &setting->streams[i]);
}

static void put_trial(json_t *object, const struct verify_trial *trial)
{
    put_text(object, KEY_setting, setting_names[trial->setting]);
    put_text(object, KEY_name, trial->name);
    put_shape(object, KEY_window, trial->window);
    put_count(object, KEY_calls, trial->accesses);
    put_flag(object, KEY_sampled, trial->sampled);

    put_count(object, KEY_predicted_calls, trial->predicted_calls);
    put_count(object, KEY_measured_calls, trial->measured_calls);
    put_real(object, KEY_predicted_s, trial->predicted_s);
    put_real(object, KEY_measured_s, trial->measured_s);
}

static void put_price(json_t *rechunk, const struct dataset_advice *advice)
{
    json_t *harms = put_array(rechunk, KEY_harms);
    if (advice->keeps_chunks) {
        put_flag(rechunk, KEY_keeps_chunks, true);
        put_null(rechunk, KEY_stored_bytes);
        put_null(rechunk, KEY_rewrite_s);
        return;
    }

    put_count(rechunk, KEY_stored_bytes_before, advice->price.present_bytes);
    put_count(rechunk, KEY_stored_bytes, advice->price.stored_bytes);
    put_real(rechunk, KEY_rewrite_s, advice->price.rewrite_s);
    put_text(rechunk, KEY_estimated,
             keys_text(advice->dataset->layout.filtered ? KEYS(KEY_stored_bytes, KEY_rewrite_s)
                                                        : KEYS(KEY_rewrite_s)));

    for (size_t i = 0; i < advice->harms->count; i++) {
        const struct harm *harm = &advice->harms->items[i];
        json_t *object = add_object(harms);

        put_text(object, KEY_name, harm->name);
        put_text(object, KEY_op, transfer_names[harm->operation]);
        put_shape(object, KEY_window, &harm->window);
        put_real(object, KEY_slowdown, harm->after_s / harm->before_s);
        put_real(object, KEY_before_s, harm->before_s);
        put_real(object, KEY_after_s, harm->after_s);
    }
}

static void put_advice(json_t *object, const struct dataset_advice *advice,
                       const struct verify_trials *trials)
{
    put_text(object, KEY_file, advice->dataset->file);
    put_text(object, KEY_dataset, advice->dataset->name);
    put_flag(object, KEY_already_good, advice->cache_is_good);
    put_setting(put_object(object, KEY_present), &advice->settings[SETTING_PRESENT]);

    json_t *cache = put_object(object, KEY_cache);
    put_setting(cache, &advice->settings[SETTING_CACHE]);
    put_count(cache, KEY_edge_bytes, advice->edge_bytes);
    put_text(cache, KEY_fix, advice->settings[SETTING_CACHE].fix);

    if (advice->setting_count == SETTING_KINDS) {
        json_t *rechunk = put_object(object, KEY_rechunk);
        put_setting(rechunk, &advice->settings[SETTING_RECHUNK]);
        put_price(rechunk, advice);
        put_text(rechunk, KEY_fix, advice->settings[SETTING_RECHUNK].fix);
    } else {
        put_null(object, KEY_rechunk);
        put_text(object, KEY_why_not_rechunked, advice->why_not_rechunked);
    }

    for (size_t i = 0; i < trials->count; i++)
        put_trial(add_object(put_array(object, KEY_verified)), &trials->items[i]);
}

void report_add_advice(json_t *report, const struct dataset_advice *advice,
                       const struct verify_trials *trials, bool is_of_trace)
{
    json_t *whole = put_object(report, KEY_advice);

    put_advice(is_of_trace ? add_object(put_array(whole, KEY_datasets)) : whole, advice, trials);
}

static void put_command(json_t *advice, const struct rewrites *rewrites, size_t rewrite)
{
    ARENA_SCOPE;
    json_t *rechunk = get_value(advice, KEY_rechunk);

    if (rewrite != NO_REWRITE)
        put_text(rechunk, KEY_fix, rewrites_before(rewrites, rewrite, get_text(rechunk, KEY_fix)));
}

void report_finish_advice(json_t *report, const struct rewrites *rewrites, const size_t *rewrite_of)
{
    json_t *whole = get_value(report, KEY_advice);
    const json_t *datasets = get_value(whole, KEY_datasets);
    if (whole && !datasets)
        put_command(whole, rewrites, rewrite_of[0]);

    for (size_t i = 0; i < json_array_size(datasets); i++)
        put_command(json_array_get(datasets, i), rewrites, rewrite_of[i]);
    if (datasets && json_object_update(whole, json_array_get(datasets, 0)))
        error_out_of_memory();
}

static void put_curve(json_t *object, const struct efficiency_curve *curve)
{
    put_text(object, KEY_name, curve->name);
    if (curve->is_context)
        put_flag(object, KEY_context, true);

    json_t *points = put_array(object, KEY_points);
    for (size_t i = 0; i < curve->point_count; i++)
        add_pair(points, (double)curve->points[i].cache_bytes, curve->points[i].efficiency);
}

static void put_sides(json_t *object, enum key key, uint64_t down, uint64_t across)
{
    put_shape(object, key, &(struct shape){.rank = 2, .dim = {down, across}});
}

static void put_read_map(json_t *object, const struct read_map *map)
{
    put_count(object, KEY_accesses, map->accesses);
    put_flag(object, KEY_sampled, map->sampled);
    put_sides(object, KEY_axes, map->down.axis, map->across.axis);
    put_sides(object, KEY_step, map->down.cell_chunks, map->across.cell_chunks);
    put_sides(object, KEY_extent, map->down.chunks, map->across.chunks);

    json_t *reads = put_array(object, KEY_reads);
    for (uint64_t y = 0; y < map->down.cells; y++)
        for (uint64_t x = 0; x < map->across.cells; x++)
            add_real(reads, map->reads_per_chunk[y][x]);

    put_text(object, KEY_name, map->name);
}

void report_put_series(json_t *report, const struct efficiency_curves *curves,
                       const struct read_map *map)
{
    json_t *series = put_object(report, KEY_series);

    put_count(series, KEY_present_bytes, curves->present_bytes);
    put_real(series, KEY_present_efficiency, curves->present_efficiency);
    put_count(series, KEY_edge_bytes, curves->edge_bytes);
    put_count(series, KEY_bypassed_below_bytes, curves->bypassed_below_bytes);
    put_real(series, KEY_w0, curves->w0);
    put_flag(series, KEY_sampled, curves->sampled);

    for (size_t i = 0; i < curves->count; i++)
        put_curve(add_object(put_array(series, KEY_curves)), &curves->items[i]);
    put_read_map(put_object(series, KEY_map), map);
}

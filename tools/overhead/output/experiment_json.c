#include "overhead/output/internal.h"

#include "app/options.h"

static const char *test_name(const struct experiment_sweep *sweep)
{
    if (sweep->base.flushes_each_chunk)
        return TEST_LISTING;
    return sweep->classic ? TEST_CLASSIC : TEST_EXPERIMENT;
}

static void put_split_ratios(json_t *object, const struct split_ratios *ratios)
{
    json_t *array = put_array(object, KEY_split_ratios);

    for (size_t i = 0; i < SPLIT_SIDES; i++)
        add_real(array, ratios->side[i]);
}

static void put_parameters(json_t *parameters, const struct experiment_sweep *sweep)
{
    ARENA_SCOPE;
    const struct experiment *base = &sweep->base;

    const char *orders = "";
    for (size_t i = 0; i < sweep->order_count; i++)
        orders = text_join(orders, ",", fill_order_names[sweep->orders[i]]);

    const char *indexes = "";
    for (size_t i = 0; i < sweep->index_count; i++)
        indexes = text_join(indexes, ",", chunk_index_names[sweep->indexes[i]]);

    put_text(parameters, KEY_test, test_name(sweep));
    put_text(parameters, KEY_style, orders);
    put_text(parameters, KEY_index, indexes);

    put_dataset(parameters, &base->dataset);
    if (!base->dataset.layout.shape.rank)
        put_sweep(parameters, KEY_chunks, sweep->chunk_counts);

    put_split_ratios(parameters, &base->ratios);
    put_flag(parameters, KEY_cache, base->cached);
    put_flag(parameters, KEY_advise, sweep->advises);
    put_count(parameters, KEY_seed, base->seed);
}

static void put_result(json_t *object, const struct experiment_result *result)
{
    ARENA_SCOPE;

    put_text(object, KEY_index, chunk_index_names[result->index]);
    put_count(object, KEY_chunks, result->chunks);
    if (result->skipped) {
        put_text(object, KEY_skipped,
                 text_format("HDF5 gives this dataset the '%s' index, not %s; give it more chunks",
                             chunk_index_names[result->chosen_index],
                             chunk_index_names[result->index]));
        return;
    }

    put_count(object, KEY_index_bytes, result->index_bytes);
    put_count(object, KEY_other_bytes, result->other_bytes);
    put_count(object, KEY_stored_bytes, result->stored_bytes);
    put_count(object, KEY_file_bytes, result->file_bytes);
    put_real(object, KEY_bytes_per_chunk, result->bytes_per_chunk);
    put_real(object, KEY_node_fill, result->node_fill);

    put_timing(object, &result->writes);
    put_real(object, KEY_lookup_s, result->median_lookup_ns / NS_PER_S);
    put_real(object, KEY_lookup_reads, result->reads_per_lookup);
}

static void put_growth(json_t *object, const struct growth_curve *growth)
{
    json_t *pairs = put_array(object, KEY_growth);

    for (size_t i = 0; i < growth->count; i++)
        add_pair(pairs, (double)growth->points[i].chunks, growth->points[i].bytes_per_chunk);
}

static void add_row(json_t *report, const struct experiment_row *row)
{
    json_t *object = report_add_row(report, fill_order_names[row->order]);

    if (row->has_growth)
        put_growth(object, &row->growth);
    put_result(object, &row->result);
}

static void add_split_curve(json_t *report, enum fill_order order, const struct split_curve *curve)
{
    json_t *curves = put_object(put_object(report, KEY_series), KEY_split_ratio);
    json_t *pairs = put_named_array(curves, fill_order_names[order]);

    for (size_t i = 0; i < SPLIT_CURVE_POINTS; i++)
        add_pair(pairs, curve->points[i].ratio, curve->points[i].bytes_per_chunk);
}

static void put_trial(json_t *object, const struct index_trial *trial)
{
    put_text(object, KEY_name, trial->name);
    put_text(object, KEY_readable_by, trial_readable_by(trial));
    put_text(object, KEY_fix, trial_fix(trial));
    if (trial->result.index == INDEX_BTREE1)
        put_split_ratios(object, &trial->ratios);

    put_result(object, &trial->result);
    put_real(object, KEY_saving_bytes, trial->saving_bytes);
}

static void add_advice(json_t *report, enum fill_order order, const struct index_advice *advice)
{
    ARENA_SCOPE;
    json_t *object = add_object(put_array(report, KEY_advice));

    json_t *trials = put_array(object, KEY_trials);
    for (size_t i = 0; i < TRIALS; i++)
        put_trial(add_object(trials), &advice->trials[i]);

    const struct index_trial *best = &advice->trials[advice->best];
    put_text(object, KEY_name, fill_order_names[order]);
    put_text(object, KEY_index, chunk_index_names[best->result.index]);
    put_split_ratios(object, &advice->trials[TRIAL_BEST_RATIOS].ratios);
    put_real(object, KEY_saving_bytes, best->saving_bytes);
    put_text(object, KEY_readable_by, trial_readable_by(best));
    put_text(object, KEY_fix, trial_fix(best));
}

void report_add_experiments(json_t *report, const struct experiment_sweep *sweep,
                            const struct sweep_results *results)
{
    put_parameters(report_parameters(report), sweep);
    report_add_messages(report, &results->messages);

    for (size_t i = 0; i < results->row_count; i++)
        add_row(report, &results->rows[i]);

    for (size_t i = 0; i < sweep->order_count; i++) {
        if (sweep->records_curves)
            add_split_curve(report, sweep->orders[i], &results->split_curves[i]);
        if (sweep->advises)
            add_advice(report, sweep->orders[i], &results->advice[i]);
    }
}

const char *experiment_phrase(const json_t *report)
{
    const json_t *parameters = report_parameters(report);
    const char *ratios = column_text(UNIT_TEXT, get_value(parameters, KEY_split_ratios));
    const char *cache = get_flag(parameters, KEY_cache) ? "on" : "off";
    const char *version = get_text(report_environment(report), KEY_hdf5);

    return text_safe(text_format("%s; split ratios %s; cache %s; HDF5 %s",
                                 dataset_phrase(parameters), ratios, cache, version));
}

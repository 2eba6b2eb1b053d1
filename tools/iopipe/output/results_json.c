/* The workload and what was measured, as the report has them. */
#include "iopipe/output/internal.h"

#include "app/options.h"
#include "team/team.h"

#include <math.h>

/* The one that HDF5 uses, which other options than --driver may decide. */
static const char *driver_name(const struct workload *workload)
{
    if (workload_is_parallel(workload))
        return "mpio";
    if (workload->direct && workload->driver == DRIVER_SEC2)
        return driver_names[DRIVER_DIRECT];
    return driver_names[workload->driver];
}

static void put_device_parameters(json_t *parameters, const struct workload *workload)
{
    put_text(parameters, KEY_engine, chosen_names(workload->engines, engine_names));
    put_text(parameters, KEY_op, chosen_names(workload->operations, op_names));
    put_text(parameters, KEY_order, request_order_names[workload->order]);
    put_sweep(parameters, KEY_request_bytes, &workload->request_sizes);
    put_sweep(parameters, KEY_depth, &workload->depths);

    put_flag(parameters, KEY_fresh, workload->fresh);
    put_flag(parameters, KEY_direct, workload->direct);
    put_flag(parameters, KEY_cold, workload->cold);
    put_flag(parameters, KEY_sync, workload->sync);
    put_flag(parameters, KEY_verify, workload->verify);
    put_count(parameters, KEY_alignment_bytes,
              workload->alignment_bytes ? workload->alignment_bytes : UNKNOWN);
}

static void put_mpi_parameters(json_t *parameters, const struct workload *workload)
{
    put_flag(parameters, KEY_file_per_rank, workload->file_per_rank);
    put_text(parameters, KEY_decomposition, decomposition_names[workload->decomposition]);
    put_flag(parameters, KEY_collective, workload->collective);
    put_flag(parameters, KEY_collective_metadata, workload->collective_metadata);
    put_count(parameters, KEY_shift, workload->shift % team_size());

    for (size_t i = 0; i < workload->hint_count; i++)
        add_text(put_array(parameters, KEY_hints), workload->hints[i]);
}

static void put_user_parameters(json_t *parameters, const struct user_dataset *user)
{
    put_text(parameters, KEY_test, TEST_DATASET);
    put_text(parameters, KEY_file, user->dataset.file);
    put_text(parameters, KEY_dataset, user->dataset.name);
    put_shape(parameters, KEY_window, &user->part.shape);
    put_count(parameters, KEY_logical_bytes, layout_bytes(&user->part));
}

void put_parameters(json_t *report, const struct workload *workload, uint64_t runs)
{
    json_t *parameters = report_parameters(report);

    put_text(parameters, KEY_test, workload->classic ? TEST_CLASSIC : TEST_WORKLOAD);
    put_count(parameters, KEY_size_bytes, workload->size_bytes);
    put_dataset(parameters, &workload->dataset);
    put_text(parameters, KEY_driver, driver_name(workload));
    put_real(parameters, KEY_time_s, workload->time_s > 0 ? workload->time_s : NAN);
    put_count(parameters, KEY_runs, runs);
    put_count(parameters, KEY_seed, workload->seed);
    if (workload->classic)
        return;

    put_device_parameters(parameters, workload);
    if (workload->user)
        put_user_parameters(parameters, workload->user);
    if (team_size() > 1 || workload_is_parallel(workload))
        put_mpi_parameters(parameters, workload);
}

static const enum key phase_keys[PHASES] = {
    [PHASE_OPEN] = KEY_open_s,
    [PHASE_TRANSFER] = KEY_transfer_s,
    [PHASE_SYNC] = KEY_sync_s,
    [PHASE_CLOSE] = KEY_close_s,
};

static void put_rates(json_t *row, const struct rate_stats *rates)
{
    put_count(row, KEY_runs, rates->runs);
    put_real(row, KEY_run_rsd, rates->rsd);
    put_real(row, KEY_median_bytes_per_s, rates->median);
    put_real(row, KEY_bytes_per_s_low, rates->low);
    put_real(row, KEY_bytes_per_s_high, rates->high);
}

static void put_ratio(json_t *row, const struct ratio_stats *ratio)
{
    put_real(row, KEY_ratio, ratio->median);
    put_real(row, KEY_ratio_low, ratio->low);
    put_real(row, KEY_ratio_high, ratio->high);
}

static void put_classic_figures(json_t *row, const struct classic_result *result)
{
    put_count(row, KEY_request_bytes, result->request_bytes);
    put_count(row, KEY_depth, 1);
    put_count(row, KEY_bytes, result->bytes);
    put_real(row, KEY_bytes_per_s, result->bytes_per_s);

    put_timing(row, &result->timing);
    put_rates(row, &result->rates);
    put_ratio(row, &result->ratio);
    if (!isnan(result->ratio.median))
        put_flag(row, KEY_hdf5_lags, result->ratio.median < KEEPING_UP_SHARE);
}

void put_classic_results(json_t *report, const struct classic_results *results)
{
    for (enum classic_row_id id = 0; id < CLASSIC_ROWS; id++) {
        json_t *row = report_add_row(report, results->rows[id].name);

        if (results->skipped)
            put_text(row, KEY_skipped, results->skipped);
        else
            put_classic_figures(row, &results->rows[id]);
    }
}

static void put_count_if_known(json_t *row, enum key key, uint64_t count)
{
    if (count != UNKNOWN)
        put_count(row, key, count);
}

static void put_percentiles(json_t *row, const struct percentile percentiles[PERCENTILES])
{
    json_t *object = put_object(row, KEY_percentiles_s);

    for (size_t i = 0; i < PERCENTILES; i++)
        put_named_real(object, label_format("%g", percentiles[i].percent).text,
                       percentiles[i].latency_s);
}

static void put_device_figures(json_t *report, json_t *row, const struct device_result *result)
{
    put_real(row, KEY_bytes_per_s, result->bytes_per_s);
    put_count(row, KEY_bytes, result->bytes);
    put_real(row, KEY_achieved_depth, result->achieved_depth);
    ranks_add(report, row, &result->ranks, KEYS(KEY_bytes));

    put_timing(row, &result->timing);
    for (enum phase phase = 0; phase < PHASES; phase++)
        put_real(row, phase_keys[phase], result->phase_s[phase]);

    if (result->job.engine == &engine_user_hdf5) {
        put_real(row, KEY_io_s, result->split.io_s);
        put_real(row, KEY_filters_s, result->split.filters_s);
        put_real(row, KEY_library_s, result->split.library_s);
        if (result->job.workload->user->part.filtered)
            put_text(row, KEY_estimated, keys_text(KEYS(KEY_filters_s, KEY_library_s)));
    }

    if (result->is_parallel_hdf5) {
        put_flag(row, KEY_collective, result->not_collective == NULL);
        put_text(row, KEY_not_collective, result->not_collective);
    }

    put_rates(row, &result->rates);
    put_ratio(row, &result->ratio);

    put_flag(row, KEY_direct, result->job.direct);
    put_text(row, KEY_path, io_path_names[result->path]);
    put_count_if_known(row, KEY_device_bytes, result->device_bytes);
    put_count_if_known(row, KEY_resident_bytes, result->resident_bytes);
    put_count_if_known(row, KEY_verified_bytes, result->verified_bytes);
    put_percentiles(row, result->percentiles);
}

void put_device_results(json_t *report, const struct device_results *results)
{
    for (size_t i = 0; i < results->count; i++) {
        ARENA_SCOPE;
        const struct device_result *result = &results->rows[i];
        json_t *row = report_add_row(report, result->name);

        put_count(row, KEY_request_bytes, result->job.request_bytes);
        put_count(row, KEY_depth, result->job.depth);
        put_text(row, KEY_skipped, result->skipped);

        if (result->skipped)
            put_null(row, KEY_bytes_per_s);
        else
            put_device_figures(report, row, result);
    }
}

static void put_answer(json_t *report, enum key operation, const struct answer *answer)
{
    if (!answer->text)
        return;

    json_t *object = put_object(put_object(report, KEY_answer), operation);
    put_real(object, KEY_device_bytes_per_s, answer->device_bytes_per_s);
    put_text(object, KEY_row, answer->row_name);
    put_real(object, KEY_posix_share, answer->posix_share);
    put_real(object, KEY_hdf5_share, answer->hdf5_share);
    put_text(object, KEY_text, answer->text);
    if (!isnan(answer->posix_share) && !isnan(answer->hdf5_share)) {
        put_flag(object, KEY_hdf5_lags, answer->hdf5_lags);
        put_flag(object, KEY_device_idle, answer->device_is_idle);
    }
    if (!answer->limit)
        return;

    put_text(object, KEY_limit, answer->limit);
    put_text(object, KEY_command, answer->command);
}

void put_answers(json_t *report, const struct answers *answers)
{
    put_answer(report, KEY_write, &answers->write);
    put_answer(report, KEY_read, &answers->read);
}

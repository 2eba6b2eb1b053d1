#include "parameters_json.h"

#include "app/sweep_json.h"
#include "engines.h"
#include "report/document/document.h"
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

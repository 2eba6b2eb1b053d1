#include "overhead/output/internal.h"

static const struct {
    enum key seconds, each, bytes, requests;
} step_keys[OBJECT_STEPS] = {
    [STEP_CREATE] = {KEY_create_s, KEY_create_each_s, KEY_create_bytes, KEY_create_requests},
    [STEP_OPEN] = {KEY_open_s, KEY_open_each_s, KEY_open_bytes, KEY_open_requests},
    [STEP_LIST] = {KEY_list_s, KEY_list_each_s, KEY_list_bytes, KEY_list_requests},
};

static const char *const layout_names[OBJECT_KINDS] = {
    [OBJECT_COMPACT] = "compact", [OBJECT_CONTIGUOUS] = "contiguous", [OBJECT_CHUNKED] = "chunked"};

static void add_row(json_t *report, const struct object_row *measured)
{
    const struct object_trial *trial = &measured->trial;
    json_t *row = report_add_row(report, object_kind_names[trial->what.kind]);

    put_text(row, KEY_layout, layout_names[trial->what.kind]);
    put_text(row, KEY_file_format, object_format_names[trial->what.format]);
    put_text(row, KEY_nesting, nesting_names[trial->what.nesting]);
    put_count(row, KEY_objects, trial->objects);
    put_text(row, KEY_cliff, measured->cliff);
    put_text(row, KEY_skipped, measured->skipped);
    if (measured->skipped)
        return;

    for (enum object_step step = 0; step < OBJECT_STEPS; step++) {
        const struct step_cost *cost = &trial->steps[step];

        put_real(row, step_keys[step].seconds, cost->seconds);
        put_real(row, step_keys[step].each, cost->seconds / (double)trial->objects);
        put_count(row, step_keys[step].bytes, cost->bytes);
        put_count(row, step_keys[step].requests, cost->requests);
    }

    put_count(row, KEY_file_bytes, trial->file_bytes);
    put_real(row, KEY_bytes_per_object, (double)trial->file_bytes / (double)trial->objects);
    put_real(row, KEY_time_growth, measured->growth);
}

static void put_advice(json_t *object, const struct object_advice *advice)
{
    put_count(object, KEY_objects, advice->objects);
    put_text(object, KEY_file_format, object_format_names[advice->format]);
    put_text(object, KEY_layout, layout_names[advice->dataset_kind]);
    put_text(object, KEY_nesting, nesting_names[advice->nesting]);
    put_text(object, KEY_fix, advice->fix);

    json_t *reasons = put_array(object, KEY_reasons);
    add_text(reasons, advice->format_reason);
    add_text(reasons, advice->layout_reason);
    add_text(reasons, advice->nesting_reason);
}

void report_put_objects(json_t *report, const struct object_sweep *sweep,
                        const struct object_advice *advice, uint64_t seed)
{
    json_t *parameters = report_parameters(report);

    put_text(parameters, KEY_test, TEST_OBJECTS);
    put_count(parameters, KEY_seed, seed);
    for (size_t i = 0; i < sweep->points; i++)
        add_count(put_array(parameters, KEY_objects), sweep->rows[i].trial.objects);

    for (size_t i = 0; i < sweep->count; i++)
        add_row(report, &sweep->rows[i]);
    put_advice(put_object(report, KEY_setting), advice);
}

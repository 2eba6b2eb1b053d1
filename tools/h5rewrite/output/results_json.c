#include "h5rewrite/output/output.h"

#include <math.h>

/* clang-format off */
const enum key rewrite_columns[] = {
    KEY_name, KEY_file, KEY_action, KEY_layout, KEY_chunk, KEY_filter,
    KEY_stored_bytes_before, KEY_stored_bytes, KEY_elapsed_s, KEY_predicted_s, KEY_verified,
    KEY_estimated, KEY_reason,
    KEY_NONE,
};

/* clang-format on */

void report_put_rewrite_options(json_t *report, const struct rewrite_options *options)
{
    json_t *parameters = report_parameters(report);

    put_text(parameters, KEY_test, TEST_REWRITE);
    put_text(parameters, KEY_plan, options->plan);
    put_flag(parameters, KEY_auto, options->request.shrinks);
    put_flag(parameters, KEY_dry_run, options->dry_run);
    put_flag(parameters, KEY_verify, options->verifies);
    put_array(report, KEY_files);
}

static void put_time(json_t *object, const struct survey *survey, double seconds)
{
    const struct rewrite_options *options = survey->options;

    put_real(object, KEY_elapsed_s, options->dry_run ? NAN : seconds);
    if (options->dry_run)
        put_real(object, KEY_predicted_s, seconds);
    put_flag(object, KEY_verified,
             options->verifies && !options->dry_run && !remarks_leave_doubt(&survey->remarks));
}

static void add_dataset(json_t *report, const struct survey *survey,
                        const struct surveyed_dataset *surveyed,
                        const struct dataset_outcome *outcome)
{
    ARENA_SCOPE;
    const struct dataset *after = surveyed->after;
    json_t *row = report_add_row(report, surveyed->name);

    put_text(row, KEY_file, survey->input);
    put_text(row, KEY_action, after ? ACTION_REWRITTEN : ACTION_COPIED);
    if (surveyed->reason)
        put_text(row, KEY_reason, surveyed->reason);
    if (after) {
        put_text(row, KEY_layout, storage_names[after->storage]);
        put_shape(row, KEY_chunk, &after->layout.chunk);
        put_text(row, KEY_filter, filters_text(&after->filters));
    }

    put_count(row, KEY_stored_bytes_before, surveyed->stored_bytes);
    put_count(row, KEY_stored_bytes, outcome->stored_bytes);
    put_time(row, survey, outcome->elapsed_s);
    if (survey->options->dry_run && after)
        put_text(row, KEY_estimated, key_name(KEY_stored_bytes));
}

static void put_unchecked(json_t *totals, const struct remarks *remarks)
{
    ARENA_SCOPE;
    json_t *unchecked = put_array(totals, KEY_unchecked);

    for (enum remark kind = FIRST_UNCHECKED_REMARK; kind < REMARK_KINDS; kind++)
        if (remark_text(remarks, kind))
            add_text(unchecked, remark_text(remarks, kind));
}

void report_add_rewrite(json_t *report, const struct survey *survey, const struct outcome *outcome)
{
    put_array(report, KEY_results);
    for (size_t i = 0; i < survey->dataset_count; i++)
        add_dataset(report, survey, &survey->datasets[i], &outcome->datasets[i]);

    json_t *totals = add_object(put_array(report, KEY_files));
    put_text(totals, KEY_file, survey->input);
    put_text(totals, KEY_output, survey->output);
    put_count(totals, KEY_datasets, survey->dataset_count);
    put_count(totals, KEY_file_bytes_before, survey->input_bytes);
    put_count(totals, KEY_file_bytes, outcome->file_bytes);

    put_time(totals, survey, outcome->elapsed_s);
    put_unchecked(totals, &survey->remarks);
    put_real(totals, KEY_check_s, survey->options->verifies ? outcome->check_s : NAN);
    put_count(totals, KEY_memory_bytes, outcome->memory_bytes);
    put_count(totals, KEY_scratch_bytes, outcome->scratch_bytes);
    if (survey->options->dry_run)
        put_text(totals, KEY_estimated,
                 keys_text(KEYS(KEY_file_bytes, KEY_check_s, KEY_memory_bytes)));
}

void report_join_rewrites(json_t *report, const json_t *parts)
{
    EACH (part, parts) {
        EACH (row, report_rows(part))
            add_value(report_rows(report), row);
        EACH (totals, get_value(part, KEY_files))
            add_value(get_value(report, KEY_files), totals);
    }
}

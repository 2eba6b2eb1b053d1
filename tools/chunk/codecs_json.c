#include "codecs_json.h"

#include "codec_choice.h"
#include "report/document/document.h"

#include <math.h>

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

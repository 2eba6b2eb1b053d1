/* An audit in the report, and the shares of a file's bytes as tables and plots read them back. */
#include "overhead/output/internal.h"

#include "dataset/input.h"

#include <math.h>
#include <string.h>

#define PADDING_PREFIX "chunk padding, and "

static const struct {
    enum key key;
    const char *title;
} byte_categories[BYTE_CATEGORIES] = {
    [BYTES_DATA] = {.key = KEY_data_bytes, .title = "data"},
    [BYTES_INDEX] = {.key = KEY_index_bytes, .title = "chunk indexes"},
    [BYTES_METADATA] = {.key = KEY_metadata_bytes, .title = "other metadata"},
    [BYTES_USER_BLOCK] = {.key = KEY_user_block_bytes, .title = "user block"},
    [BYTES_PADDING] = {.title = "chunk padding"},
    [BYTES_HEAP] = {.title = "variable-length data"},
    [BYTES_FREE] = {.title = "free or lost space"},
    [BYTES_PAGED] = {.title = "page padding and free space"},
    [BYTES_UNSORTED] = {.title = "variable-length or unread"},
};

static const char *const remainder_names[] = {
    [REMAINDER_FREE] = "free or lost space",
    [REMAINDER_PAGED] = "page padding and free space",
    [REMAINDER_VARIABLE_LENGTH] = "variable-length data and the rest",
    [REMAINDER_UNREADABLE] = "unreadable objects and the rest",
};

/* The value of "remainder", in the current arena. */
static const char *remainder_name(const struct file_footprint *footprint)
{
    return text_format("%s%s", footprint->padding_bytes ? PADDING_PREFIX : "",
                       remainder_names[footprint->remainder]);
}

void file_byte_shares(const json_t *totals, struct byte_share shares[BYTE_CATEGORIES])
{
    const json_t *parts = get_value(totals, KEY_remainder_parts);
    const char *remainder = get_text(totals, KEY_remainder);
    bool is_estimate = has_value(parts, KEY_estimated);
    double padding_bytes = parts ? get_real(parts, KEY_padding_bytes) : 0;

    for (size_t i = 0; i < BYTE_CATEGORIES; i++)
        shares[i] = (struct byte_share){.title = byte_categories[i].title};
    for (size_t i = 0; i < BYTES_PADDING; i++)
        shares[i].bytes = get_real(totals, byte_categories[i].key);
    shares[BYTES_PADDING].bytes = padding_bytes;

    if (has_value(parts, KEY_free_bytes)) {
        struct byte_share *free_space =
            &shares[get_flag(parts, KEY_paged) ? BYTES_PAGED : BYTES_FREE];
        free_space->bytes = get_real(parts, KEY_free_bytes);
        shares[BYTES_HEAP].bytes = get_real(parts, KEY_variable_length_bytes);
        shares[BYTES_HEAP].is_estimate = free_space->is_estimate = is_estimate;
        return;
    }

    /* So in a result from 1.0.0 too. */
    size_t which = BYTES_UNSORTED;
    if (has_text(totals, KEY_remainder, remainder_names[REMAINDER_FREE]))
        which = BYTES_FREE;
    if (has_text(totals, KEY_remainder, remainder_names[REMAINDER_PAGED]))
        which = BYTES_PAGED;

    shares[which].bytes = get_real(totals, KEY_remainder_bytes) - padding_bytes;
    shares[which].title =
        remainder + (strstr(remainder, PADDING_PREFIX) == remainder ? strlen(PADDING_PREFIX) : 0);
}

static void add_dataset(void *report, const struct audited_dataset *audited)
{
    const struct dataset *dataset = audited->dataset;
    const struct footprint *footprint = &audited->footprint;
    bool chunked = dataset->storage == STORAGE_CHUNKED;
    json_t *row = report_add_row(report, dataset->name);

    put_text(row, KEY_file, dataset->file);
    put_text(row, KEY_layout, storage_names[dataset->storage]);
    put_text(row, KEY_type, datatype_name(&dataset->type).text);
    put_shape(row, KEY_shape, &dataset->layout.shape);
    put_shape(row, KEY_chunk, &dataset->layout.chunk);
    put_text(row, KEY_filter, filters_text(&dataset->filters));

    put_text(row, KEY_index, chunked ? chunk_index_names[dataset->index] : NULL);
    put_count(row, KEY_chunks, chunked ? footprint->chunks : UNKNOWN);
    put_count(row, KEY_possible_chunks, chunked ? layout_chunks(&dataset->layout) : UNKNOWN);

    put_count(row, KEY_logical_bytes, audited->logical_bytes);
    put_count(row, KEY_stored_bytes, footprint->stored_bytes);
    put_count(row, KEY_index_bytes, footprint->index_bytes);
    put_count(row, KEY_padding_bytes, footprint->padding_bytes);
    put_real(row, KEY_compression_ratio, audited->compression_ratio);
    put_count(row, KEY_overhead_bytes, audited->overhead_bytes);
    if (!dataset->type.variable_length)
        return;

    put_count(row, KEY_heap_bytes, footprint->heap.is_unknown ? UNKNOWN : footprint->heap.bytes);
    put_text(row, KEY_estimated, footprint->heap.is_sampled ? key_name(KEY_heap_bytes) : NULL);
}

static void add_unreadable(void *report, const struct unreadable_object *object)
{
    json_t *row = report_add_row(report, object->name);
    put_text(row, KEY_file, object->file);
    put_text(row, KEY_error, object->error);

    report_warn(report, text_format("'%s' in '%s' is unreadable, and left out: %s", object->name,
                                    object->file, object->error));
}

static void add_group(void *report, const struct audited_group *group)
{
    json_t *entry = add_object(put_array(report, KEY_groups));

    put_text(entry, KEY_name, group->name);
    put_text(entry, KEY_file, group->file);
    put_count(entry, KEY_bytes, group->bytes);
    put_count(entry, KEY_stored_bytes, group->stored_bytes);
    put_count(entry, KEY_datasets, group->datasets);
}

static void put_shrunk(json_t *totals, const struct shrunk_file *shrunk)
{
    if (!shrunk->is_known) {
        put_null(totals, KEY_shrunk);
        return;
    }

    json_t *object = put_object(totals, KEY_shrunk);
    put_count(object, KEY_file_bytes, (uint64_t)shrunk->file_bytes);
    put_count(object, KEY_doubt_bytes, (uint64_t)shrunk->doubt_bytes);
    put_count(object, KEY_sample_bytes, shrunk->sampled_bytes);
    put_count(object, KEY_untried_bytes, (uint64_t)shrunk->untried_bytes);
    put_real(object, KEY_rewrite_s, shrunk->rewrite_s);
    put_real(object, KEY_decode_s_before, shrunk->decode_s_before);
    put_real(object, KEY_decode_s, shrunk->decode_s_after);
    put_text(object, KEY_estimated,
             keys_text(KEYS(KEY_file_bytes, KEY_rewrite_s, KEY_decode_s_before, KEY_decode_s)));
}

static void put_remainder(json_t *totals, const struct file_footprint *footprint)
{
    const struct heap_footprint *heap = &footprint->heap;
    uint64_t free_bytes = file_footprint_free_bytes(footprint);

    put_count(totals, KEY_remainder_bytes, footprint->remainder_bytes);
    put_text(totals, KEY_remainder, remainder_name(footprint));

    json_t *parts = put_object(totals, KEY_remainder_parts);
    put_count(parts, KEY_padding_bytes, footprint->padding_bytes);
    put_count(parts, KEY_variable_length_bytes, free_bytes == UNKNOWN ? UNKNOWN : heap->bytes);
    put_count(parts, KEY_free_bytes, free_bytes);
    put_text(parts, KEY_estimated,
             heap->is_sampled ? keys_text(KEYS(KEY_variable_length_bytes, KEY_free_bytes)) : NULL);
    put_flag(parts, KEY_paged, footprint->most_page_padding_bytes > 0);
}

static void add_file(void *report, const struct audited_file *file)
{
    add_text(put_array(report_parameters(report), KEY_file), file->path);

    json_t *totals = add_object(put_array(report, KEY_files));
    put_text(totals, KEY_file, file->path);
    if (file->error) {
        put_text(totals, KEY_error, file->error);
        report_warn(report, file->error);
        return;
    }

    if (file->cache_note)
        report_note(report, file->cache_note);
    if (file->unlinked_bytes > 0)
        report_note(report,
                    text_format("%s of the data in '%s' is in objects that only references lead "
                                "to. Deleted objects can look the same.",
                                label_bytes((double)file->unlinked_bytes).text, file->path));
    if (file->is_being_written)
        report_note(report, text_format(BEING_WRITTEN_NOTE, file->path));

    put_count(totals, KEY_datasets, file->datasets);
    put_count(totals, KEY_unreadable_objects, file->unreadable_objects);
    put_count(totals, KEY_unfollowed_links, file->unfollowed_links);

    const struct file_footprint *footprint = &file->footprint;
    put_count(totals, KEY_file_bytes, footprint->file_bytes);
    put_count(totals, KEY_data_bytes, footprint->data_bytes);
    put_count(totals, KEY_index_bytes, footprint->index_bytes);
    put_count(totals, KEY_metadata_bytes, footprint->metadata_bytes);
    put_count(totals, KEY_user_block_bytes, footprint->user_block_bytes);
    put_remainder(totals, footprint);
    put_shrunk(totals, &file->shrunk);

    bool is_listed = !isnan(file->listing.requests);
    put_count(totals, KEY_open_requests, (uint64_t)file->opening.requests);
    put_count(totals, KEY_list_requests, is_listed ? (uint64_t)file->listing.requests : UNKNOWN);
    put_count(totals, KEY_requests,
              is_listed ? (uint64_t)(file->opening.requests + file->listing.requests) : UNKNOWN);
    put_real(totals, KEY_predicted_s, file->predicted_s);
}

struct audit_sink report_start_audit(json_t *report)
{
    put_text(report_parameters(report), KEY_test, TEST_AUDIT);

    return (struct audit_sink){
        .add_dataset = add_dataset,
        .add_unreadable = add_unreadable,
        .add_group = add_group,
        .add_file = add_file,
        .context = report,
    };
}

void report_finish_audit(json_t *report, const struct audit_summary *summary)
{
    /* Sorting is stable, so the stored bytes decide between equal overheads. */
    rows_sort(report_rows(report), KEY_stored_bytes, DESCENDING);
    rows_sort(report_rows(report), KEY_overhead_bytes, DESCENDING);

    rows_sort(put_array(report, KEY_groups), KEY_bytes, DESCENDING);

    report_add_findings(report, &summary->findings,
                        FINDINGS_WITH_FILE | FINDINGS_WITH_SAVED_BYTES |
                            (report_has_storage(report) ? FINDINGS_WITH_SAVED_TIME : 0));
}

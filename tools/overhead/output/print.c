#include "overhead/output/internal.h"

#define MAX_DATASETS_SHOWN 25
#define MAX_FILES_SHOWN 25
#define MAX_FILES_WITH_PLACES 4

static void print_shares(const json_t *totals, FILE *out)
{
    struct byte_share shares[BYTE_CATEGORIES];
    file_byte_shares(totals, shares);

    for (size_t i = 0; i < BYTE_CATEGORIES; i++) {
        const struct byte_share *share = &shares[i];
        if (i >= BYTES_USER_BLOCK && !(share->bytes > 0))
            continue;

        const char *bytes =
            text_format("%s%s", share->is_estimate ? "~" : "", label_count(share->bytes).text);
        fprintf(out, "  %17s %5.1f%%  %s\n", bytes,
                100 * share->bytes / get_real(totals, KEY_file_bytes), text_safe(share->title));
    }
}

static void print_requests(const json_t *report, const json_t *totals, FILE *out)
{
    if (!has_value(totals, KEY_requests))
        return;

    const char *time = "";
    if (has_value(totals, KEY_predicted_s))
        time =
            text_format(": about %s on %s", label_seconds(get_real(totals, KEY_predicted_s)).text,
                        storage_phrase(report));

    text_put_folded("  ",
                    text_format("It takes %s requests to open and list (%s to open)%s.",
                                label_count(get_real(totals, KEY_requests)).text,
                                label_count(get_real(totals, KEY_open_requests)).text, time),
                    out);
}

static void print_places(const json_t *report, const json_t *totals, FILE *out)
{
    struct largest_places places;
    largest_places_find(report, totals, &places);

    if (places.count > 0)
        fputs("  The largest groups and datasets:\n", out);
    for (const struct place *place = places.items; place < places.items + places.count; place++)
        fprintf(out, "  %17s %5.1f%%  %*s%s\n", label_bytes(place->bytes).text,
                100 * place->bytes / get_real(totals, KEY_file_bytes), 2 * (int)place->depth, "",
                text_safe(place_title(place)));
}

static void print_file(const json_t *report, const json_t *totals, FILE *out)
{
    ARENA_SCOPE;
    if (has_value(totals, KEY_error)) {
        fprintf(out, "\nNot audited: %s\n", text_safe(get_text(totals, KEY_error)));
        return;
    }

    double file_bytes = get_real(totals, KEY_file_bytes);
    double datasets = get_real(totals, KEY_datasets);
    double links = get_real(totals, KEY_unfollowed_links);

    fprintf(out, "\n%s: %s bytes, %s %s", text_safe(get_text(totals, KEY_file)),
            label_count(file_bytes).text, label_count(datasets).text,
            datasets == 1 ? "dataset" : "datasets");
    if (links > 0)
        fprintf(out, "; soft and external links not followed: %.0f", links);
    fputc('\n', out);
    print_shares(totals, out);
    if (json_array_size(get_value(report, KEY_files)) <= MAX_FILES_WITH_PLACES)
        print_places(report, totals, out);
    print_requests(report, totals, out);
    if (has_value(totals, KEY_shrunk))
        text_put_folded("  ", shrunk_sentence(totals), out);
}

/* The first ones, and every one that could not be audited. */
static void print_files(const json_t *report, FILE *out)
{
    const json_t *files = get_value(report, KEY_files);
    size_t count = json_array_size(files);

    for (size_t i = 0; i < count; i++) {
        const json_t *totals = json_array_get(files, i);
        if (i < MAX_FILES_SHOWN || has_value(totals, KEY_error))
            print_file(report, totals, out);
    }

    if (count > MAX_FILES_SHOWN)
        fprintf(out, "\n... of %zu files; --format json has them all\n", count);
}

static void print_audit(const json_t *report, const struct view *view, FILE *out)
{
    const json_t *files = get_value(report, KEY_files);
    struct key_list usual = {0};

    key_list_add(&usual, KEYS(KEY_name));
    if (json_array_size(files) > 1)
        key_list_add(&usual, KEYS(KEY_file));
    key_list_add(&usual, KEYS(KEY_members, KEY_layout, KEY_index, KEY_chunks, KEY_possible_chunks,
                              KEY_logical_bytes, KEY_stored_bytes, KEY_heap_bytes, KEY_index_bytes,
                              KEY_padding_bytes, KEY_compression_ratio));

    if (view->is_full) {
        table_print(report_rows(report), view->fields, usual.keys, ALL_ROWS, out);
    } else {
        json_auto_t *folded = rows_fold(report_rows(report));
        rows_sort(folded, KEY_overhead_bytes, DESCENDING);
        table_print(folded, NULL, usual.keys, MAX_DATASETS_SHOWN, out);
    }
    print_files(report, out);

    findings_print(report, view, USUAL_FINDINGS_SHOWN, out);
    if (!json_array_size(get_value(report, KEY_findings)))
        fputs("\nNo findings.\n", out);
}

static bool saves_bytes(const json_t *advice_or_trial)
{
    return get_real(advice_or_trial, KEY_saving_bytes) > 0;
}

static void print_advice(const json_t *advice, FILE *out)
{
    ARENA_SCOPE;
    const json_t *trials = get_value(advice, KEY_trials);

    fprintf(out, "\nAdvice for the %s order, each line proved by a run:\n",
            text_safe(get_text(advice, KEY_name)));
    table_print(trials, NULL,
                KEYS(KEY_name, KEY_index, KEY_split_ratios, KEY_index_bytes, KEY_file_bytes,
                     KEY_bytes_per_chunk, KEY_saving_bytes, KEY_readable_by),
                ALL_ROWS, out);
    if (!saves_bytes(advice)) {
        fputs("The present settings are already the best.\n", out);
        return;
    }

    fprintf(out, "%s has the least overhead, saves %s, and is read by %s:\n",
            text_safe(get_text(advice, KEY_index)),
            label_bytes(get_real(advice, KEY_saving_bytes)).text,
            text_safe(get_text(advice, KEY_readable_by)));
    snippet_print(get_text(advice, KEY_fix), out);

    const json_t *best_ratios = json_array_get(trials, TRIAL_BEST_RATIOS);
    if (has_text(advice, KEY_index, chunk_index_names[INDEX_BTREE1]) || !saves_bytes(best_ratios))
        return;

    fprintf(out, "To stay readable by HDF5 1.8, these ratios save %s:\n",
            label_bytes(get_real(best_ratios, KEY_saving_bytes)).text);
    snippet_print(get_text(best_ratios, KEY_fix), out);
}

static void print_experiments(const json_t *report, const struct view *view, FILE *out)
{
    const enum key *fields = view->fields;

    if (!fields)
        fprintf(out, "%s\n", experiment_phrase(report));
    table_print(report_rows(report), fields,
                KEYS(KEY_name, KEY_index, KEY_chunks, KEY_index_bytes, KEY_other_bytes,
                     KEY_bytes_per_chunk, KEY_node_fill, KEY_elapsed_s, KEY_mean_s, KEY_lookup_s,
                     KEY_lookup_reads, KEY_skipped),
                ALL_ROWS, out);

    findings_print(report, view, USUAL_FINDINGS_SHOWN, out);
    EACH (advice, get_value(report, KEY_advice))
        print_advice(advice, out);
}

static void print_objects(const json_t *report, const struct view *view, FILE *out)
{
    const json_t *setting = get_value(report, KEY_setting);

    if (!view->fields)
        text_put_folded(
            "",
            text_format(
                "Objects in HDF5 %s, in the page cache. A dataset holds %d f64 and an attribute "
                "one; nested ones are %d to a group. Growth is the time for each over the least "
                "with fewer. A cliff says what has jumped, for each, since the row above.",
                get_text(report_environment(report), KEY_hdf5), DATASET_ELEMENTS,
                OBJECTS_PER_GROUP),
            out);
    table_print(report_rows(report), view->fields,
                KEYS(KEY_name, KEY_file_format, KEY_nesting, KEY_objects, KEY_create_each_s,
                     KEY_open_each_s, KEY_list_each_s, KEY_bytes_per_object, KEY_open_bytes,
                     KEY_list_bytes, KEY_time_growth, KEY_cliff),
                ALL_ROWS, out);

    fprintf(out, "\nThe setting to use for %s objects:\n",
            label_count(get_real(setting, KEY_objects)).text);
    EACH (reason, get_value(setting, KEY_reasons))
        text_put_folded("- ", as_text(reason), out);
    if (*get_text(setting, KEY_fix))
        snippet_print(get_text(setting, KEY_fix), out);
}

static void print_listing(const json_t *report, FILE *out)
{
    const json_t *row = json_array_get(report_rows(report), 0);

    EACH (pair, get_value(row, KEY_growth)) {
        double chunks = json_number_value(json_array_get(pair, 0));
        double bytes_per_chunk = json_number_value(json_array_get(pair, 1));
        fprintf(out, "%4.0f %8.3f ***\n", chunks, bytes_per_chunk);
    }
}

static void print_classic(const json_t *report, FILE *out)
{
    fputs("Style   Bytes/Chunk\n", out);
    fputs("-----   -----------\n", out);

    EACH (row, report_rows(report))
        fprintf(out, "%-7s %8.3f\n", text_safe(get_text(row, KEY_name)),
                get_real(row, KEY_bytes_per_chunk));
}

void overhead_print(const json_t *report, const struct view *view, FILE *out)
{
    const enum key *fields = view->fields;
    const json_t *parameters = report_parameters(report);

    if (has_text(parameters, KEY_test, TEST_AUDIT))
        print_audit(report, view, out);
    else if (has_text(parameters, KEY_test, TEST_OBJECTS))
        print_objects(report, view, out);
    else if (!fields && has_text(parameters, KEY_test, TEST_LISTING))
        print_listing(report, out);
    else if (!fields && has_text(parameters, KEY_test, TEST_CLASSIC))
        print_classic(report, out);
    else
        print_experiments(report, view, out);
}

/* chunk's report as text. */
#include "chunk/output/internal.h"

#define LEAST_STATED_SPEEDUP 1.05

static const char *cache_phrase(const json_t *setting)
{
    if (get_real(setting, KEY_bytes) == 0)
        return "no cache";
    return text_format("%s, %s slots, w0 %g", label_bytes(get_real(setting, KEY_bytes)).text,
                       label_count(get_real(setting, KEY_slots)).text, get_real(setting, KEY_w0));
}

/* What goes after the cache in a sentence. */
static const char *page_buffer_phrase(const json_t *setting)
{
    if (!has_value(setting, KEY_page_bytes))
        return "";
    return text_format(", with a page buffer of %s",
                       label_bytes(get_real(setting, KEY_page_buffer_bytes)).text);
}

static double speedup(const json_t *before, const json_t *after)
{
    return get_real(before, KEY_predicted_s) / get_real(after, KEY_predicted_s);
}

static const char *speedup_phrase(const json_t *advice, const json_t *setting)
{
    double factor = speedup(get_value(advice, KEY_present), setting);

    if (factor < LEAST_STATED_SPEEDUP)
        return has_value(json_array_get(get_value(setting, KEY_patterns), 0), KEY_requests)
                   ? "about as fast as now"
                   : "about as fast as now, from a cached file";
    return text_format("%s times as fast as now", label_factor(factor).text);
}

static void print_cache(const json_t *advice, FILE *out)
{
    if (get_flag(advice, KEY_already_good)) {
        const char *good = text_format(
            has_value(advice, KEY_rechunk)
                ? "With these chunks, no cache does much better than the present one (%s)."
                : "The present cache (%s) is already good: no other does much better for these "
                  "chunks.",
            cache_phrase(get_value(advice, KEY_present)));
        text_put_folded("1. ", good, out);
        return;
    }

    const json_t *cache = get_value(advice, KEY_cache);
    const char *text =
        text_format("For the file as it is, set the cache to %s%s: %s.", cache_phrase(cache),
                    page_buffer_phrase(cache), speedup_phrase(advice, cache));

    double edge_bytes = get_real(cache, KEY_edge_bytes);
    if (edge_bytes > 0)
        text = text_format("%s The edge of the cliff is at %s bytes.", text,
                           label_count(edge_bytes).text);

    text_put_folded("1. ", text, out);
    snippet_print(get_text(cache, KEY_fix), out);
}

static const char *price_sentence(const json_t *rechunk)
{
    double before_bytes = get_real(rechunk, KEY_stored_bytes_before);
    double after_bytes = get_real(rechunk, KEY_stored_bytes);
    if (!(before_bytes > 0 && after_bytes >= 0))
        return "Its size afterwards is unknown: that takes its data, and filters that are lossless "
               "and installed.";

    const char *size = text_format("The dataset would then take about %s, %.0f%% of its present %s",
                                   label_bytes(after_bytes).text, 100 * after_bytes / before_bytes,
                                   label_bytes(before_bytes).text);
    if (!has_value(rechunk, KEY_rewrite_s))
        return text_format("%s.", size);
    return text_format("%s, and the rewrite about %s.", size,
                       label_seconds(get_real(rechunk, KEY_rewrite_s)).text);
}

static void print_price(const json_t *rechunk, FILE *out)
{
    const json_t *harms = get_value(rechunk, KEY_harms);
    if (!harms || get_flag(rechunk, KEY_keeps_chunks))
        return;

    text_put_folded("   ",
                    text_format("%s %s", price_sentence(rechunk),
                                json_array_size(harms) > 0
                                    ? "For programs with the present cache, it slows:"
                                    : "It slows none of the usual accesses."),
                    out);
    EACH (harm, harms) {
        struct shape window = get_shape(harm, KEY_window);
        fprintf(out, "   - %s (%s) %s times, from %s to %s\n", text_safe(get_text(harm, KEY_name)),
                label_shape(&window, "x").text, label_factor(get_real(harm, KEY_slowdown)).text,
                label_seconds(get_real(harm, KEY_before_s)).text,
                label_seconds(get_real(harm, KEY_after_s)).text);
    }
}

static void print_chunk_shape(const json_t *advice, FILE *out)
{
    const json_t *rechunk = get_value(advice, KEY_rechunk);
    struct shape chunk = get_shape(rechunk, KEY_chunk);
    if (chunk.rank == 0) {
        const char *why = get_text(advice, KEY_why_not_rechunked);
        text_put_folded("2. ", *why ? why : "With that cache, no rewrite is worth it.", out);
        return;
    }

    const char *layout = "the same chunks";
    if (!get_flag(rechunk, KEY_keeps_chunks))
        layout = text_format("chunks of %s (%s of them, with %s of edge padding)",
                             label_shape(&chunk, "x").text,
                             label_count(get_real(rechunk, KEY_chunks)).text,
                             label_bytes(get_real(rechunk, KEY_padding_bytes)).text);
    if (has_value(rechunk, KEY_page_bytes))
        layout = text_format("%s in pages of %s (a file of about %s),", layout,
                             label_bytes(get_real(rechunk, KEY_page_bytes)).text,
                             label_bytes(get_real(rechunk, KEY_file_bytes)).text);

    const char *text =
        text_format("Better still, use %s and a cache of %s%s: %s.", layout, cache_phrase(rechunk),
                    page_buffer_phrase(rechunk), speedup_phrase(advice, rechunk));

    text_put_folded("2. ", text, out);
    print_price(rechunk, out);
    snippet_print(get_text(rechunk, KEY_fix), out);
}

static json_t *setting_pattern(const json_t *advice, enum key setting, size_t pattern)
{
    return json_array_get(get_value(get_value(advice, setting), KEY_patterns), pattern);
}

static void add_prediction_row(json_t *rows, const json_t *advice, enum key setting, size_t pattern)
{
    json_auto_t *row = json_copy(setting_pattern(advice, setting, pattern));

    put_text(row, KEY_setting, key_name(setting));
    put_real(row, KEY_speedup, speedup(setting_pattern(advice, KEY_present, pattern), row));
    add_value(rows, row);
}

/* A table in which the settings of one pattern stand together. */
static void print_predictions(const json_t *report, const json_t *advice, FILE *out)
{
    static const enum key settings[] = {KEY_present, KEY_cache, KEY_rechunk};

    size_t patterns = json_array_size(get_value(get_value(advice, KEY_present), KEY_patterns));
    json_auto_t *rows = json_array();
    bool sampled = false;

    for (size_t pattern = 0; pattern < patterns; pattern++) {
        for (size_t i = 0; i < COUNT_OF(settings); i++) {
            if (!has_value(advice, settings[i]))
                break;

            add_prediction_row(rows, advice, settings[i], pattern);
            sampled |= get_flag(get_value(advice, settings[i]), KEY_sampled);
        }
    }

    fprintf(out, "\nPredicted for %s%s:\n",
            report_has_storage(report) ? storage_phrase(report) : "a file in the page cache",
            sampled ? ", from sampled accesses" : "");
    table_print(rows, NULL,
                KEYS(KEY_name, KEY_window, KEY_setting, KEY_read_calls, KEY_write_calls,
                     KEY_requests, KEY_metadata_requests, KEY_predicted_s, KEY_speedup,
                     KEY_lone_window_s),
                ALL_ROWS, out);
}

static void print_trials(const json_t *report, const json_t *advice, FILE *out)
{
    if (!has_value(advice, KEY_verified))
        return;

    fprintf(out, "\nVerified on the first windows (Calls) of each pattern%s:\n",
            report_has_storage(report) ? ", in the page cache and without pages" : "");
    table_print(get_value(advice, KEY_verified), NULL,
                KEYS(KEY_name, KEY_window, KEY_setting, KEY_calls, KEY_sampled, KEY_predicted_calls,
                     KEY_measured_calls, KEY_predicted_s, KEY_measured_s),
                ALL_ROWS, out);
}

static void print_dataset(const json_t *report, const json_t *advice, FILE *out)
{
    ARENA_SCOPE;
    double memory_bytes = get_real(report_parameters(report), KEY_memory_bytes);

    fputs("\nAdvice", out);
    if (has_value(advice, KEY_dataset))
        fprintf(out, " for %s", text_safe(get_text(advice, KEY_dataset)));
    if (has_value(advice, KEY_file))
        fprintf(out, " in %s", text_safe(get_text(advice, KEY_file)));
    fprintf(out, ", within %s of memory\n", label_bytes(memory_bytes).text);

    print_cache(advice, out);
    print_chunk_shape(advice, out);
    print_predictions(report, advice, out);
    print_trials(report, advice, out);
}

/* For each dataset: the cache, the chunk shape, the predictions and any trials. */
static void print_advice(const json_t *report, FILE *out)
{
    const json_t *advice = get_value(report, KEY_advice);

    if (has_value(advice, KEY_datasets)) {
        EACH (of_dataset, get_value(advice, KEY_datasets))
            print_dataset(report, of_dataset, out);
    } else if (has_value(advice, KEY_cache)) {
        print_dataset(report, advice, out);
    }
}

const char *chunk_subtitle(const json_t *report)
{
    const json_t *parameters = report_parameters(report);

    if (has_value(parameters, KEY_trace))
        return text_format("Accesses recorded in %s", text_safe(get_text(parameters, KEY_trace)));
    return text_join(text_safe(get_text(parameters, KEY_dataset)), ": ",
                     dataset_phrase(parameters));
}

static void print_classic(const json_t *report, FILE *out)
{
    double chunk_bytes = get_real(report_parameters(report), KEY_chunk_bytes);

    fputs("Test       CacheSz  ChunkSz    Effic\n"
          "--------- -------- -------- --------\n",
          out);
    EACH (row, report_rows(report))
        fprintf(out, "%-9s %8.0f %8.2f %8.2f\n", text_safe(get_text(row, KEY_name)),
                get_real(row, KEY_cache_bytes) / chunk_bytes, get_real(row, KEY_scale),
                get_real(row, KEY_efficiency));
}

static void print_heading(const json_t *report, FILE *out)
{
    bool is_modelled = get_flag(report_parameters(report), KEY_model);

    fprintf(out, "%s; %s HDF5 %s\n", chunk_subtitle(report),
            is_modelled ? "a model of" : "measured on",
            text_safe(get_text(report_environment(report), KEY_hdf5)));
}

static bool any_row_writes(const json_t *rows)
{
    EACH (row, rows)
        if (get_real(row, KEY_write_calls) > 0)
            return true;
    return false;
}

static void print_rows(const json_t *rows, const enum key *fields, FILE *out)
{
    struct key_list usual = {0};

    key_list_add(&usual,
                 KEYS(KEY_name, KEY_dataset, KEY_file, KEY_members, KEY_window, KEY_cache_bytes,
                      KEY_slots, KEY_w0, KEY_requested_bytes, KEY_read_bytes, KEY_read_calls));
    if (any_row_writes(rows))
        key_list_add(&usual, KEYS(KEY_written_bytes, KEY_write_calls));
    key_list_add(&usual, KEYS(KEY_efficiency, KEY_elapsed_s, KEY_hits, KEY_misses,
                              KEY_capacity_evictions, KEY_collision_evictions, KEY_ranks,
                              KEY_shared_chunks, KEY_slowest_rank, KEY_imbalance, KEY_skipped));

    table_print(rows, fields, usual.keys, ALL_ROWS, out);
}

static void print_ranks(const json_t *report, FILE *out)
{
    ranks_print(report,
                KEYS(KEY_name, KEY_window, KEY_cache_bytes, KEY_rank, KEY_host, KEY_read_bytes,
                     KEY_read_calls, KEY_elapsed_s, KEY_entry_bytes, KEY_capacity, KEY_entries,
                     KEY_spilled),
                out);
}

static bool found_nothing(const json_t *report)
{
    return get_flag(report_parameters(report), KEY_diagnosed) &&
           json_array_size(get_value(report, KEY_findings)) == 0;
}

void chunk_print(const json_t *report, const struct view *view, FILE *out)
{
    if (has_text(report_parameters(report), KEY_test, TEST_CODECS)) {
        print_codecs(report, view, out);
        return;
    }

    const enum key *fields = view->fields;
    if (!fields && has_text(report_parameters(report), KEY_test, TEST_CLASSIC)) {
        print_classic(report, out);
        return;
    }

    bool is_usual_table = !fields && json_array_size(report_rows(report)) > 0;
    if (is_usual_table)
        print_heading(report, out);

    bool folds = !view->is_full && has_text(report_parameters(report), KEY_test, TEST_TRACE);
    json_auto_t *rows = folds ? rows_fold(report_rows(report)) : json_incref(report_rows(report));
    print_rows(rows, fields, out);
    print_ranks(report, out);

    findings_print(report, view, USUAL_FINDINGS_SHOWN, out);
    if (get_value(report, KEY_advice))
        print_advice(report, out);
    else if (is_usual_table && found_nothing(report))
        fputs("\nNo findings: no other cache or chunk shape does much better.\n", out);
}

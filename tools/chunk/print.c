#include "show.h"

#include "app/dataset_options.h"
#include "dataset/create.h"
#include "report/dataset_json.h"
#include "report/ranks.h"
#include "report/report.h"
#include "report/table.h"

#include <string.h>

const char *report_subtitle(const json_t *report)
{
    const json_t *parameters = report_parameters(report);
    if (has_value(parameters, KEY_trace))
        return text_format("Accesses recorded in %s", text_safe(get_text(parameters, KEY_trace)));
    return text_join(text_safe(get_text(parameters, KEY_dataset)), ": ",
                     dataset_phrase(parameters));
}

static void print_classic(const json_t *report, FILE *out)
{
    fputs("Test       CacheSz  ChunkSz    Effic\n--------- -------- -------- --------\n", out);
    EACH (row, report_rows(report))
        fprintf(out, "%-9s %8.0f %8.2f %8.2f\n", text_safe(get_text(row, KEY_name)),
                get_real(row, KEY_cache_bytes) /
                    get_real(report_parameters(report), KEY_chunk_bytes),
                get_real(row, KEY_scale), get_real(row, KEY_efficiency));
}

static const char *cache_phrase(const json_t *setting)
{
    if (get_real(setting, KEY_bytes) == 0)
        return "no cache";
    return text_format("%s, %s slots, w0 %g", label_bytes(get_real(setting, KEY_bytes)).text,
                       label_count(get_real(setting, KEY_slots)).text, get_real(setting, KEY_w0));
}

static const char *gain_phrase(const json_t *advice, const json_t *setting)
{
    double gain = get_real(get_value(advice, KEY_present), KEY_predicted_s) /
                  get_real(setting, KEY_predicted_s);
    return gain < 1.05 ? "about as fast as now, from a cached file"
                       : text_format("%s times as fast as now", label_factor(gain).text);
}

static void print_predictions(const json_t *advice, FILE *out)
{
    static const enum key settings[] = {KEY_present, KEY_cache, KEY_rechunk};

    const json_t *present = get_value(get_value(advice, KEY_present), KEY_patterns);
    json_auto_t *rows = json_array();
    bool sampled = false;
    for (size_t i = 0; i < json_array_size(present); i++)
        for (size_t n = 0; n < COUNT_OF(settings) && has_value(advice, settings[n]); n++) {
            const json_t *setting = get_value(advice, settings[n]);
            json_t *row = json_copy(json_array_get(get_value(setting, KEY_patterns), i));
            put_text(row, KEY_setting, key_name(settings[n]));
            put_real(row, KEY_speedup,
                     get_real(json_array_get(present, i), KEY_predicted_s) /
                         get_real(row, KEY_predicted_s));
            json_array_append_new(rows, row);
            sampled |= get_flag(setting, KEY_sampled);
        }
    fprintf(out, "\nPredicted for a file in the page cache%s:\n",
            sampled ? ", from sampled accesses" : "");
    table_print(rows, NULL,
                KEYS(KEY_name, KEY_window, KEY_setting, KEY_read_calls, KEY_write_calls,
                     KEY_predicted_s, KEY_speedup, KEY_lone_window_s),
                ALL_ROWS, out);
    if (!has_value(advice, KEY_verified))
        return;
    fputs("\nVerified on the first windows (Calls) of each pattern:\n", out);
    table_print(get_value(advice, KEY_verified), NULL,
                KEYS(KEY_name, KEY_window, KEY_setting, KEY_calls, KEY_sampled, KEY_predicted_calls,
                     KEY_measured_calls, KEY_predicted_s, KEY_measured_s),
                ALL_ROWS, out);
}

static void print_advice(const json_t *report, const json_t *advice, FILE *out)
{
    const json_t *cache = get_value(advice, KEY_cache), *rechunk = get_value(advice, KEY_rechunk),
                 *present = get_value(advice, KEY_present);
    struct shape chunk = get_shape(rechunk, KEY_chunk);
    fprintf(out, "\nAdvice%s%s, within %s of memory\n",
            has_value(advice, KEY_dataset) ? " for " : "", text_safe(get_text(advice, KEY_dataset)),
            label_bytes(get_real(report_parameters(report), KEY_memory_bytes)).text);
    if (get_flag(advice, KEY_already_good)) {
        text_put_folded("1. ",
                        text_format("The present cache (%s) is already good: no other does much "
                                    "better for these chunks.",
                                    cache_phrase(present)),
                        out);
    } else {
        const char *edge = get_real(cache, KEY_edge_bytes) > 0
                               ? text_format(" The edge of the cliff is at %s bytes.",
                                             label_count(get_real(cache, KEY_edge_bytes)).text)
                               : "";
        text_put_folded("1. ",
                        text_format("For the file as it is, set the cache to %s: %s.%s",
                                    cache_phrase(cache), gain_phrase(advice, cache), edge),
                        out);
        snippet_print(get_text(cache, KEY_fix), out);
    }
    if (chunk.rank) {
        text_put_folded("2. ",
                        text_format("Better still, use chunks of %s (%s of them, with %s of edge "
                                    "padding) and a cache of %s: %s.",
                                    label_shape(&chunk, "x").text,
                                    label_count(get_real(rechunk, KEY_chunks)).text,
                                    label_bytes(get_real(rechunk, KEY_padding_bytes)).text,
                                    cache_phrase(rechunk), gain_phrase(advice, rechunk)),
                        out);
        snippet_print(get_text(rechunk, KEY_fix), out);
    } else {
        text_put_folded(
            "2. ", "The present chunk shape is already good: no other is worth a rewrite.", out);
    }
    print_predictions(advice, out);
}

void chunk_print(const json_t *report, const enum key *fields, FILE *out)
{
    const json_t *parameters = report_parameters(report), *advice = get_value(report, KEY_advice);
    bool modelled = get_flag(parameters, KEY_model), writes = false;
    if (!fields && !strcmp(get_text(parameters, KEY_test), "classic")) {
        print_classic(report, out);
        return;
    }
    if (!fields && json_array_size(report_rows(report)))
        fprintf(out, "%s; %s HDF5 %s\n", report_subtitle(report),
                modelled ? "a model of" : "measured on",
                text_safe(get_text(report_environment(report), KEY_hdf5)));
    EACH (row, report_rows(report))
        writes |= get_real(row, KEY_write_calls) > 0;
    struct key_list usual = {0};
    key_list_add(&usual, KEYS(KEY_name, KEY_dataset, KEY_window, KEY_cache_bytes, KEY_slots, KEY_w0,
                              KEY_requested_bytes, KEY_read_bytes, KEY_read_calls));
    if (writes)
        key_list_add(&usual, KEYS(KEY_written_bytes, KEY_write_calls));
    key_list_add(&usual, KEYS(KEY_efficiency, KEY_elapsed_s, KEY_hits, KEY_misses,
                              KEY_capacity_evictions, KEY_collision_evictions, KEY_ranks,
                              KEY_shared_chunks, KEY_slowest_rank, KEY_imbalance));
    table_print(report_rows(report), fields, usual.keys, ALL_ROWS, out);
    ranks_print(report,
                KEYS(KEY_name, KEY_window, KEY_cache_bytes, KEY_rank, KEY_host, KEY_read_bytes,
                     KEY_read_calls, KEY_elapsed_s, KEY_entry_bytes, KEY_capacity, KEY_entries,
                     KEY_spilled),
                out);
    findings_print(report, !advice, out);
    if (json_array_size(report_rows(report)) && get_flag(parameters, KEY_diagnosed) && !advice &&
        !fields && !json_array_size(get_value(report, KEY_findings)))
        fputs("\nNo findings: no other cache or chunk shape does much better.\n", out);
    EACH (each, get_value(advice, KEY_datasets))
        print_advice(report, each, out);
    if (has_value(advice, KEY_cache) && !has_value(advice, KEY_datasets))
        print_advice(report, advice, out);
}

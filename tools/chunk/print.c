#include "show.h"

#include "app/spec.h"
#include "report/ranks.h"
#include "report/table.h"

#include <string.h>

const char *dataset_phrase(const json_t *report)
{
    const json_t *parameters = report_parameters(report);
    if (has_value(parameters, "trace"))
        return text_format("Accesses recorded in %s", text_safe(get_text(parameters, "trace")));
    return text_join(text_safe(get_text(parameters, "dataset")), ": ", spec_phrase(parameters));
}

static void print_classic(const json_t *report, FILE *out)
{
    fputs("Test       CacheSz  ChunkSz    Effic\n--------- -------- -------- --------\n", out);
    EACH (row, report_rows(report))
        fprintf(out, "%-9s %8.0f %8.2f %8.2f\n", text_safe(get_text(row, "name")),
                get_real(row, "cache_bytes") / get_real(report_parameters(report), "chunk_bytes"),
                get_real(row, "scale"), get_real(row, "efficiency"));
}

static const char *cache_phrase(const json_t *setting)
{
    if (get_real(setting, "bytes") == 0)
        return "no cache";
    return text_format("%s, %s slots, w0 %g", label_bytes(get_real(setting, "bytes")).text,
                       label_count(get_real(setting, "slots")).text, get_real(setting, "w0"));
}

static const char *gain_phrase(const json_t *advice, const json_t *setting)
{
    double gain = get_real(json_object_get(advice, "present"), "predicted_s") /
                  get_real(setting, "predicted_s");
    return gain < 1.05 ? "about as fast as now, from a cached file"
                       : text_format("%s times as fast as now", label_factor(gain).text);
}

static void print_predictions(const json_t *advice, FILE *out)
{
    static const char *const settings[] = {"present", "cache", "rechunk"};
    const json_t *present = json_object_get(json_object_get(advice, "present"), "patterns");
    json_auto_t *rows = json_array();
    bool sampled = false;
    for (size_t i = 0; i < json_array_size(present); i++)
        for (size_t n = 0; n < COUNT_OF(settings) && has_value(advice, settings[n]); n++) {
            const json_t *setting = json_object_get(advice, settings[n]);
            json_t *row = json_copy(json_array_get(json_object_get(setting, "patterns"), i));
            put_text(row, "setting", settings[n]);
            put_real(row, "speedup",
                     get_real(json_array_get(present, i), "predicted_s") /
                         get_real(row, "predicted_s"));
            json_array_append_new(rows, row);
            sampled |= get_flag(setting, "sampled");
        }
    fprintf(out, "\nPredicted for a file in the page cache%s:\n",
            sampled ? ", from sampled accesses" : "");
    table_print(rows, NULL,
                "name,window,setting,read_calls,write_calls,predicted_s,speedup,lone_window_s", 0,
                out);
    if (!has_value(advice, "verified"))
        return;
    fputs("\nVerified on the first windows (Calls) of each pattern:\n", out);
    table_print(
        json_object_get(advice, "verified"), NULL,
        "name,window,setting,calls,sampled,predicted_calls,measured_calls,predicted_s,measured_s",
        0, out);
}

static void print_advice(const json_t *report, const json_t *advice, FILE *out)
{
    const json_t *cache = json_object_get(advice, "cache"),
                 *rechunk = json_object_get(advice, "rechunk"),
                 *present = json_object_get(advice, "present");
    struct shape chunk = get_shape(rechunk, "chunk");
    fprintf(out, "\nAdvice%s%s, within %s of memory\n", has_value(advice, "dataset") ? " for " : "",
            text_safe(get_text(advice, "dataset")),
            label_bytes(get_real(report_parameters(report), "memory_bytes")).text);
    if (get_flag(advice, "already_good")) {
        text_put_folded("1. ",
                        text_format("The present cache (%s) is already good: no other does much "
                                    "better for these chunks.",
                                    cache_phrase(present)),
                        out);
    } else {
        const char *edge = get_real(cache, "edge_bytes") > 0
                               ? text_format(" The edge of the cliff is at %s bytes.",
                                             label_count(get_real(cache, "edge_bytes")).text)
                               : "";
        text_put_folded("1. ",
                        text_format("For the file as it is, set the cache to %s: %s.%s",
                                    cache_phrase(cache), gain_phrase(advice, cache), edge),
                        out);
        snippet_print(get_text(cache, "fix"), out);
    }
    if (chunk.rank) {
        text_put_folded("2. ",
                        text_format("Better still, use chunks of %s (%s of them, with %s of edge "
                                    "padding) and a cache of %s: %s.",
                                    label_shape(&chunk, "x").text,
                                    label_count(get_real(rechunk, "chunks")).text,
                                    label_bytes(get_real(rechunk, "padding_bytes")).text,
                                    cache_phrase(rechunk), gain_phrase(advice, rechunk)),
                        out);
        snippet_print(get_text(rechunk, "fix"), out);
    } else {
        text_put_folded(
            "2. ", "The present chunk shape is already good: no other is worth a rewrite.", out);
    }
    print_predictions(advice, out);
}

void chunk_print(const json_t *report, const char *fields, FILE *out)
{
    const json_t *parameters = report_parameters(report),
                 *advice = json_object_get(report, "advice");
    bool modelled = get_flag(parameters, "model"), writes = false;
    if (!fields && !strcmp(get_text(parameters, "test"), "classic")) {
        print_classic(report, out);
        return;
    }
    if (!fields && json_array_size(report_rows(report)))
        fprintf(out, "%s; %s HDF5 %s\n", dataset_phrase(report),
                modelled ? "a model of" : "measured on",
                text_safe(get_text(report_environment(report), "hdf5")));
    EACH (row, report_rows(report))
        writes |= get_real(row, "write_calls") > 0;
    table_print(
        report_rows(report), fields,
        text_format(
            "name,dataset,window,cache_bytes,slots,w0,requested_bytes,read_bytes,read_calls,%"
            "sefficiency,elapsed_s,hits,misses,capacity_evictions,collision_evictions,ranks,"
            "shared_chunks,slowest_rank,imbalance",
            writes ? "written_bytes,write_calls," : ""),
        0, out);
    ranks_print(
        report,
        "name,window,cache_bytes,rank,host,read_bytes,read_calls,elapsed_s,entry_bytes,capacity,"
        "entries,spilled",
        out);
    findings_print(report, !advice, out);
    if (json_array_size(report_rows(report)) && get_flag(parameters, "diagnosed") && !advice &&
        !fields && !json_array_size(json_object_get(report, "findings")))
        fputs("\nNo findings: no other cache or chunk shape does much better.\n", out);
    EACH (each, json_object_get(advice, "datasets"))
        print_advice(report, each, out);
    if (has_value(advice, "cache") && !has_value(advice, "datasets"))
        print_advice(report, advice, out);
}

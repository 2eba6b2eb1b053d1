/* Phrases that several tools and the page share. */
#include "report/show/show.h"

#include <string.h>

const char *dataset_phrase(const json_t *object)
{
    struct shape shape = get_shape(object, KEY_shape);
    const char *phrase = text_join(label_shape(&shape, "x").text, " ", get_text(object, KEY_type));

    struct shape chunk = get_shape(object, KEY_chunk);
    if (chunk.rank == 1)
        phrase = text_format("%s in chunks of %s", phrase, label_shape(&chunk, "x").text);
    if (chunk.rank > 1)
        phrase = text_format("%s in %s chunks", phrase, label_shape(&chunk, "x").text);

    const char *filter = get_text(object, KEY_filter);
    if (*filter && strcmp(filter, "none") != 0)
        phrase = text_join(phrase, ", ", filter);
    return text_safe(phrase);
}

bool report_has_storage(const json_t *report)
{
    return has_value(report_parameters(report), KEY_latency_s);
}

const char *storage_phrase(const json_t *report)
{
    const json_t *parameters = report_parameters(report);

    return text_format("storage with %s a request and %s",
                       label_seconds(get_real(parameters, KEY_latency_s)).text,
                       label_rate(get_real(parameters, KEY_bytes_per_s)).text);
}

const char *storage_sentence(const json_t *report)
{
    const json_t *summary = get_value(report, KEY_summary);
    const json_t *storage = get_value(summary, KEY_storage);
    double requests = get_real(storage, KEY_requests);

    return text_format(
        "On %s, this run would take %s %s: it makes %s request%s, of %s in all. Here "
        "it took %s. The times below are predicted for there.",
        storage_phrase(report), has_value(summary, KEY_read_bytes) ? "about" : "at least",
        label_seconds(get_real(storage, KEY_predicted_s)).text, label_count(requests).text,
        requests == 1 ? "" : "s", label_bytes(get_real(storage, KEY_bytes)).text,
        label_seconds(get_real(storage, KEY_measured_s)).text);
}

const char *shrunk_sentence(const json_t *totals)
{
    const json_t *shrunk = get_value(totals, KEY_shrunk);
    double before_bytes = get_real(totals, KEY_file_bytes);
    double after_bytes = get_real(shrunk, KEY_file_bytes);
    double untried_bytes = get_real(shrunk, KEY_untried_bytes);

    const char *text = text_format("h5rewrite --auto would make it about %s, %.0f%% of its size.",
                                   label_bytes(after_bytes).text, 100 * after_bytes / before_bytes);
    if (100 * after_bytes >= 99 * before_bytes)
        text = "h5rewrite --auto would make it hardly any smaller.";
    if (100 * untried_bytes < before_bytes)
        return text;
    return text_format("%s No other filters were tried on %s of its data.", text,
                       label_bytes(untried_bytes).text);
}

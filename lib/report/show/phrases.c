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

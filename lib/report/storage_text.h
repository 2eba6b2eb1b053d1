/* The storage that a report's predictions are for. */
#ifndef REPORT_STORAGE_TEXT_H
#define REPORT_STORAGE_TEXT_H

#include "base/text.h"
#include "report/report.h"

static inline bool report_has_storage(const json_t *report)
{
    return has_value(report_parameters(report), KEY_latency_s);
}

/* Such as "storage with 30 ms a request and 100 MB/s", in the current arena. */
static inline const char *storage_phrase(const json_t *report)
{
    const json_t *parameters = report_parameters(report);

    return text_format("storage with %s a request and %s",
                       label_seconds(get_real(parameters, KEY_latency_s)).text,
                       label_rate(get_real(parameters, KEY_bytes_per_s)).text);
}

/* What heads a profile that was predicted for it. */
static inline const char *storage_sentence(const json_t *report)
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

#endif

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
    const json_t *storage = get_value(get_value(report, KEY_summary), KEY_storage);

    return text_format("On %s, this run would take about %s: it makes %s requests, of %s in all. "
                       "Here it took %s. The times below are predicted for there.",
                       storage_phrase(report),
                       label_seconds(get_real(storage, KEY_predicted_s)).text,
                       label_count(get_real(storage, KEY_requests)).text,
                       label_bytes(get_real(storage, KEY_bytes)).text,
                       label_seconds(get_real(storage, KEY_measured_s)).text);
}

#endif

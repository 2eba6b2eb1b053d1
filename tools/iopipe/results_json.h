/* What was measured, as the "results" and the "answer" of the report. */
#ifndef IOPIPE_RESULTS_JSON_H
#define IOPIPE_RESULTS_JSON_H

#include "answer.h"
#include "classic.h"
#include "report/document/document.h"

void put_classic_results(json_t *report, const struct classic_results *results);

void put_device_results(json_t *report, const struct device_results *results);

void put_answers(json_t *report, const struct answers *answers);

#endif

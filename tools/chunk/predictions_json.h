/* What chunk predicts for other settings, in its report: the advice, and the series to plot. */
#ifndef CHUNK_PREDICTIONS_JSON_H
#define CHUNK_PREDICTIONS_JSON_H

#include "efficiency_curves.h"
#include "read_map.h"
#include "report/report.h"
#include "verify.h"

/* The advice for the one dataset of a run. */
void report_put_advice(json_t *report, const struct dataset_advice *advice,
                       const struct verify_trials *trials);

/* That for one of a trace's datasets, in a list. The first also stands where report_put_advice puts
 * it. */
void report_add_trace_advice(json_t *report, const struct dataset_advice *advice,
                             const struct verify_trials *trials);

void report_put_series(json_t *report, const struct efficiency_curves *curves,
                       const struct read_map *map);

#endif

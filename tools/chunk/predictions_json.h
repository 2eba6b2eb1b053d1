/* What chunk predicts for other settings, in its report: the advice, and the series to plot. */
#ifndef CHUNK_PREDICTIONS_JSON_H
#define CHUNK_PREDICTIONS_JSON_H

#include "efficiency_curves.h"
#include "read_map.h"
#include "report/document/document.h"
#include "verify.h"

/* A trace has advice for each of its datasets, the costliest first. */
void report_add_advice(json_t *report, const struct dataset_advice *advice,
                       const struct verify_trials *trials, bool is_of_trace);

/* Once all is added. `rewrite_of` has each dataset's rewrite, whose command goes before its fix. */
void report_finish_advice(json_t *report, const struct rewrites *rewrites,
                          const size_t *rewrite_of);

void report_put_series(json_t *report, const struct efficiency_curves *curves,
                       const struct read_map *map);

#endif

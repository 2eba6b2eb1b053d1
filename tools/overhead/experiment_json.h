/* A sweep of experiments in the report. */
#ifndef OVERHEAD_EXPERIMENT_JSON_H
#define OVERHEAD_EXPERIMENT_JSON_H

#include "experiment_sweep.h"
#include "report/document/document.h"

/* Values of the parameter "test". */

/* Adds the parameters, the rows, the messages, and any curves and advice. */
void report_add_experiments(json_t *report, const struct experiment_sweep *sweep,
                            const struct sweep_results *results);

/* The parameters in a phrase that is safe for a terminal, in the current arena. */
const char *experiment_phrase(const json_t *report);

#endif

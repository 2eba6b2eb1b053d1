/* The stage that makes the report from the others' structs, and shows it. What prints or plots
 * reads only the report, so that --load shows the same. */
#ifndef IOPIPE_OUTPUT_H
#define IOPIPE_OUTPUT_H

#include "iopipe/measure/measure.h"
#include "report/show/show.h"

/* --- The workload as the "parameters" of the report. */

/* `runs` stands for the workload's, since the classic test may choose its own number. */
void put_parameters(json_t *report, const struct workload *workload, uint64_t runs);

/* --- What was measured, as the "results" and the "answer" of the report. */

void put_classic_results(json_t *report, const struct classic_results *results);

void put_device_results(json_t *report, const struct device_results *results);

void put_answers(json_t *report, const struct answers *answers);

/* --- iopipe's report as text. */

/* `fields` is the user's choice of columns, or NULL. */
void iopipe_print(const json_t *report, const struct view *view, FILE *out);

/* --- iopipe's report as plots: bandwidth by row, by request size and by depth, and latency. */

void iopipe_plot(const json_t *report, struct plot *plot);

#endif

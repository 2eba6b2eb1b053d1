/* iopipe's results as text and as plots. */
#ifndef IOPIPE_SHOW_H
#define IOPIPE_SHOW_H

#include "report/plot.h"

bool is_classic(const json_t *report);
/* The settings in a phrase. */
const char *workload_phrase(const json_t *report);
void iopipe_print(const json_t *report, const enum key *fields, FILE *out);
void iopipe_plot(const json_t *report, struct plot *plot);

#endif

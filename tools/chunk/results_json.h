/* chunk's parameters and rows in its report. */
#ifndef CHUNK_RESULTS_JSON_H
#define CHUNK_RESULTS_JSON_H

#include "report/document/document.h"
#include "rows.h"

/* Every column that a row may have, in the order of CSV. */
extern const enum key chunk_columns[];

/* The parameters that come from the options. */
void report_put_options(json_t *report, const struct chunk_options *options);

/* Those that come from a workload of windows: its dataset, and the windows as they were clipped. */
void report_put_workload(json_t *report, const struct chunk_workload *workload);

/* The model follows the HDF5 that a traced program had, which then stands in place of ours. */
void report_put_modelled_versions(json_t *report, const struct trace *trace);

/* Whether findings were looked for, so that having none means something. */
void report_put_diagnosed(json_t *report, bool diagnosed);

void report_add_chunk_row(json_t *report, const struct chunk_row *row);

#endif

/* The stage that makes the report from the others' structs, and shows it. What prints or plots
 * reads only the report, so that --load shows the same. */
#ifndef CHUNK_OUTPUT_H
#define CHUNK_OUTPUT_H

#include "advice/wording/wording.h"
#include "chunk/advise/advise.h"
#include "report/show/show.h"

/* --- chunk's parameters and rows in its report. */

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

/* --- A study of codecs in chunk's report. */

/* The recommended one is added to the rewrites. */
void report_put_codecs(json_t *report, const struct codec_study *study, struct rewrites *rewrites);

/* --- What chunk predicts for other settings, in its report: the advice, and the series to plot. */

/* A trace has advice for each of its datasets, the costliest first. */
void report_add_advice(json_t *report, const struct dataset_advice *advice,
                       const struct verify_trials *trials, bool is_of_trace);

/* Once all is added. `rewrite_of` has each dataset's rewrite, whose command goes before its fix. */
void report_finish_advice(json_t *report, const struct rewrites *rewrites,
                          const size_t *rewrite_of);

void report_put_series(json_t *report, const struct efficiency_curves *curves,
                       const struct read_map *map);

/* --- chunk's report as text. */

/* The `print` of struct tool. */
void chunk_print(const json_t *report, const struct view *view, FILE *out);

/* --- chunk's report as plots. */

/* The `plot` of struct tool. */
void chunk_plot(const json_t *report, struct plot *plot);

#endif

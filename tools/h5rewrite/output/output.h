/* h5rewrite's report: first as JSON, and from that alone as people read it. */
#ifndef H5REWRITE_OUTPUT_OUTPUT_H
#define H5REWRITE_OUTPUT_OUTPUT_H

#include "h5rewrite/pair/pair.h"
#include "report/show/show.h"

/* The values of a row's "action". */
#define ACTION_REWRITTEN "rewritten"
#define ACTION_COPIED "copied"

/* Every column that a row may have, in the order of CSV. */
extern const enum key rewrite_columns[];

void report_put_rewrite_options(json_t *report, const struct rewrite_options *options);

/* The first fills an empty object with one input's totals and a row for each of its datasets. The
 * second adds a list of those to the report. */
void report_add_rewrite(json_t *report, const struct survey *survey, const struct outcome *outcome);
void report_join_rewrites(json_t *report, const json_t *parts);

void rewrite_print(const json_t *report, const struct view *view, FILE *out);

/* Each file's size, before and after. */
void rewrite_plot(const json_t *report, struct plot *plot);

#endif

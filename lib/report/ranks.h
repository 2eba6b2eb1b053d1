/* Each rank's figures for a row of results, in the report and as a table. */
#ifndef REPORT_RANKS_H
#define REPORT_RANKS_H

#include "report/report.h"
#include "team/rank_records.h"

#include <stdio.h>

/* Adds ranks, slowest_rank and imbalance to `row`, and a row for each rank under the report's
 * "ranks". That repeats the settings which `row` has by then, and has the rank's figures under
 * `figure_keys`. Without records it does nothing. */
void ranks_add(json_t *report, json_t *row, const struct rank_records *ranks,
               const enum key *figure_keys);

/* The row that ranks_add last made for this rank. */
json_t *ranks_latest_row(const json_t *report, size_t rank);

/* The ranks' rows as one table, if there are any. */
void ranks_print(const json_t *report, const enum key *fields, FILE *out);

#endif

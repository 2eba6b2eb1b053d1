/* A report set against an earlier one of the same workload. */
#ifndef REPORT_COMPARE_H
#define REPORT_COMPARE_H

#include "report/report.h"

#define DEFAULT_THRESHOLD_PERCENT 5
#define REGRESSION_VERDICT "regression"
#define NOT_JUDGED_VERDICT "not judged"
#define WHOLE_RUN "whole run" /* names the changes in a run's totals */

/* A time taken once has no spread of its own. Whole runs of a program differ by about this much. */
#define SINGLE_RUN_UNCERTAINTY 0.25

/* Adds "comparison" to the report. Returns the number of regressions, or -1 if the workloads
 * differ. Exact counts get the threshold only with `for_counts_too`. Of two profiles whose commands
 * differ, only the elapsed time is judged. */
int comparison_add(json_t *report, const json_t *baseline, double threshold_percent,
                   bool for_counts_too);

#endif

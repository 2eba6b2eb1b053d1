/* A report set against an earlier one of the same workload. */
#ifndef REPORT_COMPARE_H
#define REPORT_COMPARE_H

#include "report/report.h"

#define DEFAULT_THRESHOLD_PERCENT 5
#define REGRESSION_VERDICT "regression"

/* Adds "comparison" to the report. Returns the number of regressions, or -1 if the workloads
 * differ. Exact counts get the threshold only with `for_counts_too`. */
int comparison_add(json_t *report, const json_t *baseline, double threshold_percent,
                   bool for_counts_too);

#endif

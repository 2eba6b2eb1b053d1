/* A report set against an earlier one of the same workload. Rows are paired by their settings, each
 * figure is judged by its column's role, and the outcome is saved under "comparison". What prints
 * it, here or on a page, judges nothing again. */
#ifndef REPORT_COMPARE_H
#define REPORT_COMPARE_H

#include "report/document/document.h"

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

/* Prints what comparison_add made, after a blank line; nothing if the report has none. */
void comparison_print(const json_t *report, FILE *out);

/* One that failed may have been quick only because it stopped. */
bool a_command_failed(const json_t *baseline, const json_t *report);

/* False for a profile by 1.0.0, which timed some 50, and for any other tool's result. */
bool times_all_functions(const json_t *report);

/* A profile's time in HDF5, as far as the other profile's version would have timed it too. */
double comparable_hdf5_s(const json_t *report, const json_t *other);

#endif

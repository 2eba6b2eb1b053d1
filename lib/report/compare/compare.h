/* A report set against an earlier one of the same workload. Rows are paired by their settings, each
 * figure is judged by its column's role, and the outcome is saved under "comparison". */
#ifndef REPORT_COMPARE_H
#define REPORT_COMPARE_H

#include "report/document/document.h"

#define DEFAULT_THRESHOLD_PERCENT 5

/* Adds "comparison" to the report. Returns the number of regressions, or -1 if the workloads
 * differ. Exact counts get the threshold only with `for_counts_too`. Of two profiles whose commands
 * differ, only the elapsed time is judged. */
int comparison_add(json_t *report, const json_t *baseline, double threshold_percent,
                   bool for_counts_too);

/* Prints what comparison_add made, after a blank line; nothing if the report has none. */
void comparison_print(const json_t *report, FILE *out);

/* Whether two profiles' commands differ by more than the temporary names in their paths. */
bool commands_differ(const json_t *baseline, const json_t *report);

#endif

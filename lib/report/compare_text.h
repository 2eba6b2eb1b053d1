/* A report's comparison as text for a terminal. */
#ifndef REPORT_COMPARE_TEXT_H
#define REPORT_COMPARE_TEXT_H

#include "report/report.h"

/* Prints what comparison_add made, after a blank line; nothing if the report has none. */
void comparison_print(const json_t *report, FILE *out);

#endif

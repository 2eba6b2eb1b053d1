/* A report's notes and findings as text for a terminal. */
#ifndef REPORT_FINDINGS_TEXT_H
#define REPORT_FINDINGS_TEXT_H

#include "report/report.h"

/* The notes, then the findings. Where the report has advice, that takes the place of their fixes
 * for caches and chunks. */
void findings_print(const json_t *report, FILE *out);

/* Lines of code to paste, indented. */
void snippet_print(const char *lines, FILE *out);

#endif

/* Findings in a report. */
#ifndef REPORT_FINDINGS_JSON_H
#define REPORT_FINDINGS_JSON_H

#include "advice/findings.h"
#include "report/fields.h"

/* The keys that a tool's findings have besides code, dataset, message and fix. */
enum {
    FINDINGS_WITH_FILE = 1,
    FINDINGS_WITH_SAVED_BYTES = 2,
    FINDINGS_WITH_SAVED_TIME = 4,
    FINDINGS_WITH_SITE = 8,
};

/* In place of any that it has. */
void report_put_plan(json_t *report, const struct rewrites *rewrites);

/* With their plan. */
void report_add_findings(json_t *report, const struct findings *findings, unsigned optional_keys);

#endif

/* Where the bytes of a user's file go. No raw data is read. */
#ifndef OVERHEAD_AUDIT_H
#define OVERHEAD_AUDIT_H

#include "advice/findings.h"
#include "report/report.h"

/* Adds a row for each dataset, the file's totals under "files", and findings. A file that cannot be
 * opened fails; an object that cannot be read gets a row with its "error". */
int audit_file(const char *path, struct findings *findings, json_t *report);

#endif

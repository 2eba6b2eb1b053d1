/* An audit in the report. */
#ifndef OVERHEAD_AUDIT_JSON_H
#define OVERHEAD_AUDIT_JSON_H

#include "audit.h"
#include "report/document/document.h"

/* Gives a sink that adds a row for each dataset or unreadable object, an entry in "files" for each
 * file, and a warning for all that could not be read. */
struct audit_sink report_start_audit(json_t *report);

/* Puts the rows with the most overhead first, and adds the findings. */
void report_finish_audit(json_t *report, const struct audit_summary *summary);

#endif

/* An audit in the report. */
#ifndef OVERHEAD_AUDIT_JSON_H
#define OVERHEAD_AUDIT_JSON_H

#include "audit.h"
#include "report/report.h"

/* The fields of an entry in "files" that add up to its size, together with "remainder_bytes". */
enum { BYTES_DATA, BYTES_INDEX, BYTES_METADATA, BYTES_USER_BLOCK, BYTE_CATEGORIES };

struct byte_category {
    enum key key;
    const char *title;
};

extern const struct byte_category byte_categories[BYTE_CATEGORIES];

/* The values of "remainder", by enum remainder. */
extern const char *const remainder_names[];

/* Gives a sink that adds a row for each dataset or unreadable object, an entry in "files" for each
 * file, and a warning for all that could not be read. */
struct audit_sink report_start_audit(json_t *report);

/* Puts the rows with the most overhead first, and adds the findings. */
void report_finish_audit(json_t *report, const struct audit_summary *summary);

#endif

/* Where the bytes of a user's file go. No raw data is read. */
#ifndef OVERHEAD_AUDIT_H
#define OVERHEAD_AUDIT_H

#include "advice/snippets.h"
#include "dataset/input.h"
#include "report/report.h"

/* Adds a row for each dataset, the file's totals under "files", and findings. A file that cannot be
 * opened fails; an object that cannot be read gets a row with its "error". */
int audit_file(const char *path, json_t *report);

struct audited {
    struct subject subject;
    struct description description;
    struct allocation allocation;
    uint64_t index_bytes;
    uint64_t padding_bytes; /* UINT64_MAX if it could not be counted in reasonable time */
};

/* Counts the bytes of allocated chunks that lie beyond the dataset's edges, before filtering. */
int padding_count(hid_t dataset, struct audited *audited);

void findings_for_dataset(const struct audited *audited, const struct cache *usual, json_t *report);
void findings_for_file(const struct subject *subject, const json_t *totals, json_t *report);

#endif

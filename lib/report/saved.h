/* Reports as JSON text: what --save and --format json write, and --load reads. */
#ifndef REPORT_SAVED_H
#define REPORT_SAVED_H

#include "report/report.h"

/* With `fields`, rows keep only those and the settings that identify them. Returns -1 with errno
 * set, and records nothing. */
int saved_print(const json_t *report, const enum key *fields, FILE *out);

/* A checked report that the caller owns, or NULL. `tool` is the one that must have saved it; NULL
 * for any. */
json_t *saved_read(const char *path, const char *tool);

/* Its two steps, for a document that need not be a result. */
json_t *saved_parse(const char *path);
int saved_check(const json_t *report, const char *path, const char *tool);

#endif

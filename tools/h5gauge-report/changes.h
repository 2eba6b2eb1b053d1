/* The comparison of a result with an earlier one. */
#ifndef REPORTER_CHANGES_H
#define REPORTER_CHANGES_H

#include "report/document/document.h"

/* Adds the comparison to `after`. Gives NULL, or why the two cannot be compared, in the current
 * arena. */
const char *changes_find(json_t *after, const json_t *before);

/* In a few words, such as "2 regressions". */
const char *changes_outcome(const json_t *after);

/* As the tools print it. */
void changes_write(const json_t *after, FILE *out);

#endif

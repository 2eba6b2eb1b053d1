/* Files that two runs know by different names, as when each works in a temporary folder. */
#ifndef REPORT_MOVED_FILES_H
#define REPORT_MOVED_FILES_H

#include "report/report.h"

/* Replaces two arrays of rows, which the caller owns, by ones that name such files alike. */
int moved_files_rename(json_t **before, json_t **after);

/* Whether two paths, or two lists of them, name the same files but for their folders. */
bool moved_files_are_same(const json_t *before, const json_t *after);

/* Whether two texts are equal but for the temporary names in their paths. */
bool equal_but_for_temporary_names(const char *a, const char *b);

#endif

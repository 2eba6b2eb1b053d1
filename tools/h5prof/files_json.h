/* The files that the command used, in the report. */
#ifndef H5PROF_FILES_JSON_H
#define H5PROF_FILES_JSON_H

#include "h5prof/merge/merge.h"
#include "report/document/document.h"

/* Adds "files", those whose I/O took longest first, and their number to the summary. */
void report_add_files(json_t *report, const struct profile *profile);

#endif

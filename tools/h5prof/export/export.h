/* The stage that turns the processes' records into the files that users keep: the trace and the
 * timeline. */
#ifndef H5PROF_EXPORT_H
#define H5PROF_EXPORT_H

#include "h5prof/merge/merge.h"

/* Writes the records as one trace, and as a timeline unless that path is NULL. It uses them up. A
 * trace that does not fit on the disk costs only a warning. */
int export_records(const struct profile *profile, const char *trace_path, const char *timeline_path,
                   struct messages *messages);

#endif

/* Which of the chunks that the program read are not in its files. Asking in the program would have
 * flushed its cache, so the files are asked afterwards, and only about datasets that it did not
 * change. */
#ifndef H5PROF_HOLES_H
#define H5PROF_HOLES_H

#include "profile.h"

/* Reads the trace at that path, as far as it is written, and appends those chunks to it by `out`.
 */
int holes_append(const struct profile *profile, const char *trace_path, FILE *out);

#endif

/* The environment that has the command load the profiler, and tells that what to do. */
#ifndef H5PROF_ENVIRONMENT_H
#define H5PROF_ENVIRONMENT_H

#include "options.h"

/* Changes our own environment, for the command to inherit. `folder` is for the ledgers. */
int environment_prepare(const struct h5prof_options *options, const char *folder);

#endif

/* The sentence that opens the report: what limits the run, and what could be gained at most. */
#ifndef H5PROF_VERDICT_H
#define H5PROF_VERDICT_H

#include "results.h"

/* In the current arena. */
const char *verdict_of(const struct h5prof_results *results);

#endif

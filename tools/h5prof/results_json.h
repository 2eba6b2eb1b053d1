/* h5prof's results as a report. doc/formats.md describes the keys. */
#ifndef H5PROF_RESULTS_JSON_H
#define H5PROF_RESULTS_JSON_H

#include "results.h"

/* A failed allocation is recorded. */
void results_to_json(const struct h5prof_results *results, const struct h5prof_options *options,
                     json_t *report);

#endif

/* h5prof's results as a report, whose keys doc/formats.md describes; and that report as text and as
 * a figure. Those two read nothing else, so a saved report shows as a new one does. */
#ifndef H5PROF_OUTPUT_OUTPUT_H
#define H5PROF_OUTPUT_OUTPUT_H

#include "h5prof/evidence/evidence.h"
#include "report/show/show.h"

/* A failed allocation is recorded. */
void results_to_json(const struct h5prof_results *results, const struct h5prof_options *options,
                     json_t *report);

void h5prof_print(const json_t *report, const struct view *view, FILE *out);

/* A bar for each function, and one for the time outside them. */
void h5prof_plot(const json_t *report, struct plot *plot);

#endif

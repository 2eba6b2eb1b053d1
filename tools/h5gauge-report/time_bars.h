/* Pictures of where a profiled program's time went. */
#ifndef REPORTER_TIME_BARS_H
#define REPORTER_TIME_BARS_H

#include "report/document/document.h"

/* A bar for each profile's whole run, all on one scale, each with its legend. `titles` may be
 * NULL. */
void time_bars_of_runs(const json_t *const *profiles, const char *const *titles, size_t count,
                       FILE *out);

/* Bars for its costliest lines and datasets. */
void time_bars_of_places(const json_t *profile, FILE *out);

/* The sum of the parts in a "time" object. */
double time_parts_sum(const json_t *time);

/* Whether a summary's parts add up to more than the run, as with threads and processes. */
bool time_parts_overlap(const json_t *summary);

#endif

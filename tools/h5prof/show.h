/* h5prof's results as text and as a plot. */
#ifndef H5PROF_SHOW_H
#define H5PROF_SHOW_H

#include "report/plot.h"

void h5prof_print(const json_t *report, const enum key *fields, FILE *out);
void h5prof_plot(const json_t *report, struct plot *plot);

#endif

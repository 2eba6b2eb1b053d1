/* h5prof's report as a figure: a bar for each function, and one for the time outside them. */
#ifndef H5PROF_PLOTS_H
#define H5PROF_PLOTS_H

#include "report/show/show.h"

void h5prof_plot(const json_t *report, struct plot *plot);

#endif

/* overhead's report as plots. */
#ifndef OVERHEAD_PLOTS_H
#define OVERHEAD_PLOTS_H

#include "report/show/show.h"

void overhead_plot(const json_t *report, struct plot *plot);

#endif

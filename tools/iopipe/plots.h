/* iopipe's report as plots: bandwidth by row, by request size and by depth, and latency. */
#ifndef IOPIPE_PLOTS_H
#define IOPIPE_PLOTS_H

#include "report/show/show.h"

void iopipe_plot(const json_t *report, struct plot *plot);

#endif

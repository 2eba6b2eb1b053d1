/* The plots of --objects: each cost of an object against their number. */
#ifndef OVERHEAD_OBJECT_PLOTS_H
#define OVERHEAD_OBJECT_PLOTS_H

#include "report/show/show.h"

void objects_plot(const json_t *report, struct plot *plot);

#endif

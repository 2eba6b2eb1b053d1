/* chunk's report as plots. */
#ifndef CHUNK_PLOTS_H
#define CHUNK_PLOTS_H

#include "report/show/show.h"

/* The `plot` of struct tool. */
void chunk_plot(const json_t *report, struct plot *plot);

#endif

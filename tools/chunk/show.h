/* chunk's results as text and as plots. */
#ifndef CHUNK_SHOW_H
#define CHUNK_SHOW_H

#include "report/plot.h"

/* The dataset in a phrase. */
const char *report_subtitle(const json_t *report);
void chunk_print(const json_t *report, const enum key *fields, FILE *out);
void chunk_plot(const json_t *report, struct plot *plot);

#endif

/* A study of codecs as a table with its recommendation, and as plots. */
#ifndef CHUNK_PRINT_CODECS_H
#define CHUNK_PRINT_CODECS_H

#include "report/show/show.h"

void print_codecs(const json_t *report, const struct view *view, FILE *out);
void plot_codecs(const json_t *report, struct plot *plot);

#endif

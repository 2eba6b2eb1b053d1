/* What the files of this stage share. */
#ifndef CHUNK_OUTPUT_INTERNAL_H
#define CHUNK_OUTPUT_INTERNAL_H

#include "chunk/output/output.h"

/* --- A study of codecs as a table with its recommendation, and as plots. */

void print_codecs(const json_t *report, const struct view *view, FILE *out);
void plot_codecs(const json_t *report, struct plot *plot);

/* The dataset or the trace in a phrase, in the current arena. */
const char *chunk_subtitle(const json_t *report);

#endif

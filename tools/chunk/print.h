/* chunk's report as text. */
#ifndef CHUNK_PRINT_H
#define CHUNK_PRINT_H

#include "report/show/show.h"

/* The `print` of struct tool. */
void chunk_print(const json_t *report, const struct view *view, FILE *out);

/* The dataset or the trace in a phrase, in the current arena. */
const char *chunk_subtitle(const json_t *report);

#endif

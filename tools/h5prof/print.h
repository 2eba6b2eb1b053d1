/* h5prof's report as text. */
#ifndef H5PROF_PRINT_H
#define H5PROF_PRINT_H

#include "report/show/show.h"

/* `fields` are the user's columns for the table of functions, or NULL. */
void h5prof_print(const json_t *report, const struct view *view, FILE *out);

#endif

/* h5rewrite's report as people read it. */
#ifndef H5REWRITE_PRINT_H
#define H5REWRITE_PRINT_H

#include "report/show/show.h"

void rewrite_print(const json_t *report, const struct view *view, FILE *out);

/* Each file's size, before and after. */
void rewrite_plot(const json_t *report, struct plot *plot);

#endif

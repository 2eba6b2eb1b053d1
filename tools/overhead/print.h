/* overhead's report as text. */
#ifndef OVERHEAD_PRINT_H
#define OVERHEAD_PRINT_H

#include "report/show/show.h"

/* `fields` is the user's choice of columns, or NULL. */
void overhead_print(const json_t *report, const struct view *view, FILE *out);

#endif

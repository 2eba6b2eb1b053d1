/* iopipe's report as text. */
#ifndef IOPIPE_PRINT_H
#define IOPIPE_PRINT_H

#include "report/show/show.h"

/* `fields` is the user's choice of columns, or NULL. */
void iopipe_print(const json_t *report, const struct view *view, FILE *out);

#endif

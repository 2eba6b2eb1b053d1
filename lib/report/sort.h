/* Ordering rows by one of their fields. */
#ifndef REPORT_SORT_H
#define REPORT_SORT_H

#include "report/fields.h"

enum sort_direction { ASCENDING, DESCENDING };

/* The order is stable, and rows without the figure come last. Accepts NULL. */
void rows_sort(json_t *rows, enum key key, enum sort_direction direction);

#endif

/* Rows that are kept as their JSON text, which takes a fifth of the memory. A report's "datasets"
 * may hold such rows, since there can be a million. saved.h writes them as any other. */
#ifndef REPORT_PACKED_ROWS_H
#define REPORT_PACKED_ROWS_H

#include "report/fields.h"

#define SAVED_JSON_FLAGS (JSON_INDENT(1) | JSON_REAL_PRECISION(15))

/* Adds a copy of the row. */
void packed_rows_add(json_t *rows, const json_t *row);

/* A new array of the same rows, in which at least so many of the first are objects. */
json_t *packed_rows_open(const json_t *rows, size_t count);

#endif

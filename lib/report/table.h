/* Rows as an aligned table. */
#ifndef REPORT_TABLE_H
#define REPORT_TABLE_H

#include "report/columns.h"

#define MAX_TABLE_COLUMNS 80
#define ALL_ROWS 0 /* as the limit of a table */

enum empty_columns { KEEP_EMPTY_COLUMNS, DROP_EMPTY_COLUMNS };

struct table_columns {
    const struct column *at[MAX_TABLE_COLUMNS];
    size_t count;
};

/* The columns of `fields` that some row has. An empty one has nothing but null. */
struct table_columns table_columns(const json_t *rows, const enum key *fields,
                                   enum empty_columns empty);

/* A cell as column_text gives it, with ~ before an estimate. */
const char *table_cell(const json_t *row, const struct column *column);

/* A table of at most `limit` rows, or ALL_ROWS. It has the user's `chosen` fields, or with NULL
 * those of the `usual` ones that are not empty. */
void table_print(const json_t *rows, const enum key *chosen, const enum key *usual, size_t limit,
                 FILE *out);

#endif

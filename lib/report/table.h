/* Rows as text. `fields` is a list of column names; those that no row has are left out. */
#ifndef REPORT_TABLE_H
#define REPORT_TABLE_H

#include "report/columns.h"

#define MAX_FIELDS 80
#define ALL_ROWS 0 /* as the limit of a table */

/* The columns of `fields` that the rows have; with `valued`, that some row has a figure for. */
size_t table_columns(const json_t *rows, const enum key *fields, bool valued,
                     const struct column *chosen[static MAX_FIELDS]);
/* A cell as people read it, with ~ before an estimate. */
const char *table_cell(const json_t *row, const struct column *column);
/* An aligned table of at most `limit` rows, or ALL_ROWS. The user's `chosen` fields, unless NULL,
 * replace the `usual` ones. */
void table_print(const json_t *rows, const enum key *chosen, const enum key *usual, size_t limit,
                 FILE *out);
void csv_print(const json_t *rows, const enum key *fields, FILE *out);
/* The notes, then the findings. */
void findings_print(const json_t *report, bool with_fixes, FILE *out);
/* Lines of code to paste, indented. */
void snippet_print(const char *lines, FILE *out);

#endif

/* Rows about datasets that are alike, folded into one. */
#ifndef REPORT_FOLDED_ROWS_H
#define REPORT_FOLDED_ROWS_H

#include "report/fields.h"

/* A new array, in the order of each group's first row. A folded row has patterns for names, its
 * "members", and the sums of their amounts. Of their other figures it has those that all share. */
json_t *rows_fold(const json_t *rows);

#endif

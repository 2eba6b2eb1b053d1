/* Pairing a report's rows with those of a baseline, by the settings that identify them. */
#ifndef REPORT_ROW_MATCH_H
#define REPORT_ROW_MATCH_H

#include "report/report.h"

enum strictness {
    ALL_SETTINGS,
    KEYS_ONLY, /* without the settings that may follow the library's default */
};

/* The rows still belong to the baseline. */
struct row_matches {
    const json_t **baseline_rows; /* one for each row; NULL where there is none */
    const json_t **left_over;     /* the baseline's rows that none was paired with */
    size_t left_over_count;
};

/* Replaces an array of rows, which the caller owns. Those that are alike and name a file become
 * one, with the sums of their counts, since nothing tells which would pair with which. */
void rows_sum_alike(json_t **rows, enum strictness strictness);

/* Rows that are alike pair up in their order. The arrays of `matches` go into `arena`. */
int rows_match(const json_t *baseline_rows, const json_t *rows, struct arena *arena,
               struct row_matches *matches);

#endif

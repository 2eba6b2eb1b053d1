/* What the files of the comparison share. */
#ifndef REPORT_COMPARE_INTERNAL_H
#define REPORT_COMPARE_INTERNAL_H

#include "report/compare/compare.h"

#define REGRESSION_VERDICT "regression"
#define NOT_JUDGED_VERDICT "not judged"
#define WHOLE_RUN "whole run" /* names the changes in a run's totals */

/* A time taken once has no spread of its own. Whole runs of a program differ by about this much. */
#define SINGLE_RUN_UNCERTAINTY 0.25

/* --- What differs between two results apart from their figures. */

/* Refuses results of different workloads, and names the parameters that differ. */
int check_same_workload(const json_t *baseline, const json_t *report);

void put_environment_differences(json_t *comparison, const json_t *baseline, const json_t *report);

/* --- Files that two runs know by different names, as when each works in a temporary folder. */

/* Replaces two arrays of rows, which the caller owns, by ones that name such files alike. */
int moved_files_rename(json_t **before, json_t **after);

/* Whether two paths, or two lists of them, name the same files but for their folders. */
bool moved_files_are_same(const json_t *before, const json_t *after);

/* Whether two texts are equal but for the temporary names in their paths. */
bool equal_but_for_temporary_names(const char *a, const char *b);

/* --- Pairing a report's rows with those of a baseline, by the settings that identify them. */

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

/* --- What a change to a profiled program saved, and where. */

/* One that failed may have been quick only because it stopped. */
bool a_command_failed(const json_t *baseline, const json_t *report);

/* False for a profile by 1.0.0, which timed some 50, and for any other tool's result. */
bool times_all_functions(const json_t *report);

/* A profile's time in HDF5, as far as the other profile's version would have timed it too. */
double comparable_hdf5_s(const json_t *report, const json_t *other);

/* Adds the saving in elapsed time. If both timed all functions, also that in each part of the time
 * and at each site, and the findings that are gone. */
void comparison_put_savings(json_t *comparison, const json_t *baseline, const json_t *report);

#endif

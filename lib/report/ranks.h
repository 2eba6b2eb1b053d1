/* Each rank's part in a row of results. */
#ifndef REPORT_RANKS_H
#define REPORT_RANKS_H

#include "report/report.h"

#define RANK_FIGURES 7

/* All that rank 0 holds of another rank. Histograms are merged on the way, and never gathered. */
struct rank_record {
    char host[64];
    double elapsed_s, user_s, system_s;
    struct gauge_stats ns;
    uint64_t figures[RANK_FIGURES];
};

/* Collective. Merges the timer and the samples over the ranks: CPU times add up, and the slowest
 * rank's elapsed time counts. Adds a row for each rank under "ranks", with its figures under
 * `names`, which ends with NULL, and adds ranks, slowest_rank and imbalance to `row`. With one rank
 * it does nothing. */
int ranks_merge(json_t *report, json_t *row, struct gauge_timer *timer,
                struct gauge_samples *samples, const uint64_t *figures, const char *const *names);
/* The part of that which rank 0 does alone, in one pass over the records. */
void ranks_add(json_t *report, json_t *row, const struct rank_record *records, size_t count,
               const char *const *names, struct gauge_timer *merged);
/* The ranks' rows as one table, if there are any. */
void ranks_print(const json_t *report, const char *fields, FILE *out);

#endif

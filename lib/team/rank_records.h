/* What each rank measured for one row of results, gathered on rank 0. */
#ifndef TEAM_RANK_RECORDS_H
#define TEAM_RANK_RECORDS_H

#include "base/numbers.h"
#include "gauge/gauge.h"

#define MAX_RANK_FIGURES 7
#define HOST_NAME_BYTES 64

/* All that rank 0 holds of another rank. Histograms are merged on the way, and never gathered. */
struct rank_record {
    char host[HOST_NAME_BYTES];
    double elapsed_s;
    double user_s;
    double system_s;
    struct gauge_stats ns;
    uint64_t figures[MAX_RANK_FIGURES]; /* the tool's own counts */
};

/* Empty, like a zeroed one, except on rank 0 of a run with several ranks. */
struct rank_records {
    struct rank_record *records; /* in rank order */
    size_t count;
    uint64_t slowest_rank; /* UNKNOWN if no time passed */
    double imbalance;      /* the slowest rank's time over the mean, less 1 */
};

/* Collective. Gathers each rank's timer and figures into `ranks`, which the caller frees. `samples`
 * becomes that of all ranks; so does `timer`, on rank 0. With one rank it changes neither. */
int rank_records_gather(struct rank_records *ranks, struct gauge_timer *timer,
                        struct gauge_samples *samples, const uint64_t *figures,
                        size_t figure_count);

/* The part of that which rank 0 does alone, in one pass over the records. Sets slowest_rank and
 * imbalance, and gives the timer of all: CPU times add up, and the longest elapsed time counts. */
struct gauge_timer rank_records_summarize(struct rank_records *ranks);

void rank_records_free(struct rank_records *ranks);

#endif

/* How the ranks of an MPI job differ. A zeroed one has no ranks, and adds nothing to a report. */
#ifndef H5PROF_SPREAD_H
#define H5PROF_SPREAD_H

#include "ledger.h"
#include "report/report.h"

#define MAX_RANKS (16 * MIB)

struct rank_spread {
    struct rank_tally {
        const char *host;
        struct file_io io;
        uint64_t busy_ns, total_ns[FUNCTIONS];
    } * ranks;

    size_t count, capacity;
};

int rank_spread_add(struct rank_spread *spread, const struct ledger *ledger);
/* Adds the least and the most time that a rank spent in the function, and the imbalance. */
void rank_spread_put_function(const struct rank_spread *spread, enum function function,
                              json_t *row);
/* Adds "ranks", and the slowest rank to the summary. */
void rank_spread_report(const struct rank_spread *spread, json_t *report);
void rank_spread_free(struct rank_spread *spread);

#endif

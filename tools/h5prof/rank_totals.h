/* The totals of each rank of an MPI job, and how the ranks differ. */
#ifndef H5PROF_RANK_TOTALS_H
#define H5PROF_RANK_TOTALS_H

#include "ledger.h"

/* Summed over the rank's processes. */
struct rank_total {
    const char *host; /* NULL if it left no ledger */
    uint64_t busy_ns;
    struct file_io io;
    uint64_t function_ns[FUNCTION_COUNT];
};

/* Indexed by rank. A zeroed one has none, as outside MPI. */
struct rank_totals {
    struct rank_total *items;
    size_t count;

    /* private */
    size_t capacity;
};

/* One time, over the ranks. */
struct rank_times {
    double min_s;
    double max_s;
    double imbalance; /* how far the longest is above the mean, as a fraction of that */
};

/* Adds a process, if it has a rank. `host` must outlive the totals. */
int rank_totals_add(struct rank_totals *ranks, const struct ledger *ledger, const char *host);

/* These need at least one rank. */
struct rank_times rank_totals_in_function(const struct rank_totals *ranks, enum function function);
struct rank_times rank_totals_in_hdf5(const struct rank_totals *ranks);
size_t rank_totals_slowest(const struct rank_totals *ranks);

void rank_totals_free(struct rank_totals *ranks);

#endif

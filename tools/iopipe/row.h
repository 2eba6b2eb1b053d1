/* What the runs of one job add up to, and what may be concluded from the rows. */
#ifndef IOPIPE_ROW_H
#define IOPIPE_ROW_H

#include "pass.h"
#include "spread.h"

/* One run, or the sum of a row's runs. */
struct totals {
    uint64_t bytes, fetched_bytes, verified_bytes;
    struct collective collective;
    uint64_t resident_bytes; /* the most that an eviction left */
    double elapsed_s, phase_s[PHASES];
    bool fetches_unknown;
};

struct row {
    struct job job;
    const char *skipped;
    struct runner runner;
    uint64_t next_request, own_bytes; /* of this rank; the totals are of all */
    double own_transfer_s;
    double stored_share; /* the file's size over the data's */
    double last_rate;    /* NaN if the row sat the last round out */
    struct totals totals;
    struct gauge_timer timer;
    struct gauge_samples latencies;
    struct spread rates, ratios;
};

const char *row_name(const struct job *job);
/* Collective. Adds the row to the report, with a warning if it is not what it seems. */
int row_report(struct row *row, json_t *report);
/* Adds "answer": the best that the device did, and the share of it that POSIX and HDF5 reached. */
void answer_add(json_t *report);

#endif

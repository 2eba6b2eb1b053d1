/* The classic test: what HDF5 adds to POSIX on one cached area. */
#ifndef IOPIPE_CLASSIC_H
#define IOPIPE_CLASSIC_H

#include "base/messages.h"
#include "classic_run.h"

struct classic_result {
    const char *name;
    uint64_t request_bytes;
    uint64_t bytes;
    double bytes_per_s;
    struct timing timing;
    struct rate_stats rates;
    struct ratio_stats ratio;
};

/* It owns no memory. */
struct classic_results {
    const char *skipped; /* why the test cannot run, or NULL. The rows then have only their names */
    uint64_t runs;       /* that were made; of a skipped test, that were asked for */
    struct classic_result rows[CLASSIC_ROWS];
};

int classic_measure(const struct workload *workload, struct classic_results *results,
                    struct messages *messages);

#endif

/* One run of one job over its file: open, transfer, sync and close. These are the timed loops. */
#ifndef IOPIPE_IO_RUN_H
#define IOPIPE_IO_RUN_H

#include "gauge/gauge.h"
#include "runner.h"

#define ALL_REQUESTS 0 /* as a request_count */

enum phase { PHASE_OPEN, PHASE_TRANSFER, PHASE_SYNC, PHASE_CLOSE, PHASES };

struct io_run {
    /* Which requests of the job's partition to make. After the last comes the first again. */
    uint64_t first_request;
    uint64_t request_count;
    double limit_s; /* stop early after this long; 0 for no limit */

    uint64_t generation; /* of the data; see test_data.h */
    bool in_order;       /* whatever --order says */
    bool sync;
    bool verify; /* check what is read */

    /* Where to add the times. Both are NULL in a run that is not timed, which shows progress. */
    struct gauge_timer *timer;
    struct gauge_samples *latencies;

    /* What happened. They start at 0. */
    uint64_t done_requests;
    uint64_t done_bytes;
    double phase_s[PHASES];
};

/* Collective: the ranks start together. */
int io_run_execute(struct io_run *run, struct runner *runner);

/* The same, with a runner that is made for this run alone. */
int io_run_execute_once(struct io_run *run, const struct job *job);

#endif

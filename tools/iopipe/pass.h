/* One pass of one job over its file: open, transfer, sync and close, timed. */
#ifndef IOPIPE_PASS_H
#define IOPIPE_PASS_H

#include "engine.h"

enum phase { PHASE_OPEN, PHASE_TRANSFER, PHASE_SYNC, PHASE_CLOSE, PHASES };

/* A job with its engine set up and its buffers filled. */
struct runner {
    struct job job;
    char *pool;
    struct request *slots, **idle, **batch;
    unsigned slot_count;
};

struct pass {
    /* What to do */
    uint64_t first,
        count;           /* of this rank's requests, going round after the last; count 0 for all */
    uint64_t seed;       /* of their order */
    uint64_t generation; /* of the data */
    double limit_s;      /* stop early after this long; 0 for no limit */
    bool sync, check;    /* check: compare what is read with its stamps */
    /* Where to add the times; both NULL for a pass that is not timed, and shows progress instead */
    struct gauge_timer *timer;
    struct gauge_samples *latencies;
    /* What happened */
    uint64_t requests, bytes;
    double phase_s[PHASES];
};

/* The memory that a job's buffers take. */
uint64_t runner_bytes(const struct job *job);
/* runner_close is due even if this fails. */
int runner_open(struct runner *runner, const struct job *job);
void runner_close(struct runner *runner);
int pass_run(struct runner *runner, struct pass *pass);

#endif

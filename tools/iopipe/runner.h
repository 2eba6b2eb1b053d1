/* A job that is ready to run: its engine is set up and its buffers are filled. */
#ifndef IOPIPE_RUNNER_H
#define IOPIPE_RUNNER_H

#include "engine.h"

struct runner {
    struct job job; /* its own copy */
    char *buffers;
    struct request *requests; /* one for each buffer */
    unsigned buffer_count;

    /* For a queued engine: the requests that are not in flight, and those being submitted. */
    struct request **idle;
    struct request **batch;
};

/* The memory that a job's buffers take. */
uint64_t runner_buffer_bytes(const struct job *job);

/* runner_close is due even if this fails, and before the current arena ends. */
int runner_open(struct runner *runner, const struct job *job);

/* Accepts a zeroed runner. */
void runner_close(struct runner *runner);

#endif

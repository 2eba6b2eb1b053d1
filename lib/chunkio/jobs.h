/* Numbered tasks, shared out among the pool's threads. */
#ifndef CHUNKIO_JOBS_H
#define CHUNKIO_JOBS_H

#include "base/resource_limits.h"
#include "codec/coder.h"

/* Results that wait for their turn have this many slots for each thread. */
#define SLOTS_PER_THREAD 2

struct task {
    size_t number;
    unsigned thread;     /* 0 is the caller's */
    unsigned slot;       /* no other task has it until this one is committed */
    struct coder *coder; /* the thread's own */
};

/* Something else that the caller's thread does first, while the others start on the tasks. */
struct aside {
    int (*run)(void *context); /* or NULL */
    void *context;
};

struct job {
    size_t tasks;
    void *context;
    int (*work)(void *context, const struct task *task);

    /* If there is one, it is given each task after its work: in order, and one at a time. */
    int (*commit)(void *context, const struct task *task);

    struct aside aside;
};

/* Runs the job on at most so many threads, of which the caller's is one with that coder, and waits
 * for its end. The first failure stops it, and becomes the caller's. */
int job_run(const struct job *job, unsigned threads, struct coder *coder);

#endif

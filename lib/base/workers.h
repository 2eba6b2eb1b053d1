/* Numbered tasks, shared out among threads. */
#ifndef BASE_WORKERS_H
#define BASE_WORKERS_H

#include "base/resource_limits.h"

#include <stddef.h>

/* Results that wait for their turn have this many slots for each thread. */
#define SLOTS_PER_THREAD 2

struct task {
    size_t number;
    unsigned thread; /* 0 is the caller's */
    unsigned slot;   /* no other task has it until this one is committed */
};

struct job {
    size_t tasks;
    void *context;
    int (*work)(void *context, const struct task *task);

    /* If there is one, it is given each task after its work: in order, and one at a time. */
    int (*commit)(void *context, const struct task *task);
};

/* Runs the job on at most so many threads, of which the caller's is one, and waits for its end. The
 * first failure stops it, and becomes the caller's. */
int workers_run(const struct job *job, unsigned threads);

#endif

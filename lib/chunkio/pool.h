/* The one pool of threads. They start when there is work, and end when there has been none for a
 * second, or before a fork. Whoever has work does it too, and only calls for help, so it gets done
 * even where no thread can be started. Any thread may call these. */
#ifndef CHUNKIO_POOL_H
#define CHUNKIO_POOL_H

#include "codec/coder.h"

struct pool_work {
    /* Runs once for each call for help, with that thread's own coder. */
    void (*help)(struct pool_work *work, struct coder *coder);

    /* private: zeroed at first */
    unsigned calls, helpers;
    struct pool_work *next;
};

/* Has one more thread help, once one is free or the pool may have another: it has at most so many.
 * False if none will. */
bool pool_call(struct pool_work *work, unsigned most_threads);

/* Takes back the calls that no thread has answered, and waits for those that have. */
void pool_dismiss(struct pool_work *work);

/* Whether helpers should return as soon as they can. */
bool pool_is_stopping(void);

/* Ends all threads, which frees their coders. Later calls start new ones. */
void pool_rest(void);

/* Has that done before each fork, ahead of the handlers that have been registered so far. The first
 * call for help does this too, which a caller that holds a lock of such a handler must forestall.
 */
void pool_watch_forks(void);

#endif

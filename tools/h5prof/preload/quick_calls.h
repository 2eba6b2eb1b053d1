/* Calls that are too quick and too many to time. Wrappers make several around each read or write,
 * and timing one takes about as long as the call. Once many of a function's have been timed, the
 * rest are only counted, and taken to last as long. */
#ifndef H5PROF_PRELOAD_QUICK_CALLS_H
#define H5PROF_PRELOAD_QUICK_CALLS_H

#include "call.h"

/* Gives whether a call of that function is not to be timed, and then counts it. */
bool quick_calls_skip(enum function function);

/* The thread's next call is not to be skipped, whatever its function. */
void quick_calls_time_next(void);

/* These need the ledger's lock. */

/* For each call that has been timed, once it is in the ledger. */
void quick_calls_learn(const struct ledger *ledger, const struct call *call);

/* Adds the thread's skipped calls to the ledger and to the call that follows them. They took at
 * most so long. Gives their time, and adds the part that made selections to `selecting_ns`. */
uint64_t quick_calls_count(struct ledger *ledger, struct call *next, uint64_t most_ns,
                           uint64_t *selecting_ns);

/* In a child of fork, which starts afresh. */
void quick_calls_forget(void);

#endif

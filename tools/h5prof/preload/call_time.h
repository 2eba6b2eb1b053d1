/* The time of calls, where several threads may be in HDF5 at once. These need the ledger's lock.
 *
 * Overlapping calls count once in the process's busy time. Each one's share is an equal part of the
 * time that they overlap, so the shares of all calls add up to the busy time. */
#ifndef H5PROF_PRELOAD_CALL_TIME_H
#define H5PROF_PRELOAD_CALL_TIME_H

#include "call.h"

/* `outer` is the call that this one is inside, or NULL. */
void call_time_begin(struct ledger *ledger, struct call *call, const struct call *outer);

/* Sets call->ns, and adds the call to its function's times. */
void call_time_end(struct ledger *ledger, struct call *call, struct call *outer, bool recursive);

#endif

/* The time of calls, where several threads may be in HDF5 at once. These need the ledger's lock.
 *
 * Overlapping calls count once in the process's busy time. Each one's share is an equal part of the
 * time that they overlap, so the shares of all calls add up to the busy time. */
#ifndef H5PROF_PRELOAD_CALL_TIME_H
#define H5PROF_PRELOAD_CALL_TIME_H

#include "call.h"

/* `outer` is the call that this one is inside, or NULL. A call may stop and begin again. */
void call_time_begin(struct ledger *ledger, struct call *call, const struct call *outer);
void call_time_stop(struct ledger *ledger, struct call *call, struct call *outer);

/* Stops it for good, sets all of its times, and adds them to its function's and the process's. */
void call_time_end(struct ledger *ledger, struct call *call, struct call *outer, bool recursive);

/* After that, a call either joins the lead-in to the next one on a dataset, or is that one. */
void call_time_extend_lead_in(const struct call *call);
void call_time_claim_lead_in(struct lead_in *sum);

#endif

/* The stage that accounts for all of a process's time: each moment goes to one bucket of calls, to
 * an owner outside HDF5, or to waiting. */
#ifndef H5PROF_PRELOAD_TIME_H
#define H5PROF_PRELOAD_TIME_H

#include "h5prof/preload/datasets/datasets.h"
#include "h5prof/preload/record/record.h"

/* --- The time of calls, where several threads may be in HDF5 at once. These need the ledger's
 * lock.
 *
 * Overlapping calls count once in the process's busy time. Each one's share is an equal part of the
 * time that they overlap, so the shares of all calls add up to the busy time. */

/* `outer` is the call that this one is inside, or NULL. A call may stop and begin again. */
void call_time_begin(struct ledger *ledger, struct call *call, const struct call *outer);
void call_time_stop(struct ledger *ledger, struct call *call, struct call *outer);

/* Stops it for good, sets all of its times, and adds them to its function's and the process's. */
void call_time_end(struct ledger *ledger, struct call *call, struct call *outer, bool recursive);

/* --- Calls that are too quick and too many to time. Wrappers make several around each read or
 * write, and timing one takes about as long as the call. Once many of a function's have been timed,
 * the rest are only counted, and taken to last as long. */

/* Gives whether a call of that function is not to be timed, and then counts it. Of those that
 * make identifiers a sample is timed all the same: `weight` is then how many it stands for. */
bool quick_calls_skip(enum function function, uint16_t *weight);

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

/* --- Puts each call's time into the ledger's buckets. All of it needs the ledger's lock, and may
 * move the ledger. */

/* For a call that has ended, at that site and in that file; either may be 0. */
void buckets_count(struct ledger **ledger, const struct call *call, ledger_link site,
                   ledger_link file);

/* For what HDF5 does in no call, as at exit. `entry` may be 0. */
void buckets_count_stray(struct ledger **ledger, ledger_link entry, const struct bucket_cost *cost);

/* --- The time in which no thread is in HDF5: how much of it the process worked, and for whom. */

/* After each call, with its site or 0. It needs the ledger's lock, and may move the ledger. */
void outside_count(struct ledger **ledger, ledger_link site);

#endif

/* Puts each call's time into the ledger's buckets. All of it needs the ledger's lock, and may move
 * the ledger. */
#ifndef H5PROF_PRELOAD_BUCKETS_H
#define H5PROF_PRELOAD_BUCKETS_H

#include "call.h"

/* For a call that has ended, at that site and in that file; either may be 0. */
void buckets_count(struct ledger **ledger, const struct call *call, ledger_link site,
                   ledger_link file);

/* Sets a part of a call aside for a dataset that the call is not on, or not on alone. */
void buckets_set_aside(struct call *call, const struct call_part *part);

/* For what HDF5 does in no call, as at exit. `entry` may be 0. */
void buckets_count_stray(struct ledger **ledger, ledger_link entry, const struct bucket_cost *cost);

#endif

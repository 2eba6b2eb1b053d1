/* The stage that stands in for HDF5's functions, and takes each call through the other stages. Only
 * the program calls it. */
#ifndef H5PROF_PRELOAD_CALLS_INTERNAL_H
#define H5PROF_PRELOAD_CALLS_INTERNAL_H

#include "access/access.h"
#include "h5prof/preload/datasets/datasets.h"
#include "h5prof/preload/record/record.h"

/* --- One call of a profiled function, from entry to return. */

/* All of these keep errno. An entry gives NULL if the call is not recorded. */

/* For a function that is followed. `result` is what it returned. */
struct call *call_enter(struct hdf5_library *library, const void *caller, enum function function,
                        enum call_kind kind, struct arguments *arguments);
void call_leave(struct call *call, const struct arguments *arguments, int64_t result);

/* For one that is only timed. Within another call, it counts as part of that. */
struct call *call_enter_timed(struct hdf5_library *library, const void *caller,
                              enum function function, enum topic topic);
void call_leave_timed(struct call *call, int64_t result);

/* Around a callback of such a call, in which the thread is the program's again. Meanwhile the call
 * is kept in `paused`, so nothing is left behind if the callback never returns. */
void call_pause(const struct call *call, struct call *paused);
void call_resume(const struct call *paused);

/* --- What a followed call does to files and datasets. These ask HDF5, and take the ledger's lock
 * themselves. */

/* Before the call: a close takes its id with it, and a write changes what is stored. */
void effects_prepare(struct call *call, const struct arguments *arguments);

/* After it has succeeded. `selection_text` is as for transfer_count. */
void effects_follow(struct call *call, const struct arguments *arguments, int64_t result,
                    struct label *selection_text);

/* --- h5prof's --cache, --slots and --w0, applied to every file, and to datasets that bring their
 * own cache. */

/* Gives the call an access list that has those settings, if any were given. */
void cache_override_begin(struct call *call, hid_t *access_list);

/* After a call that has an override. */
void cache_override_end(const struct call *call, bool succeeded);

/* --- --verbose: a line for each call, as it returns. */

/* Before the call, which may close the object that it is on. */
void verbose_note_object(const struct call *call, const struct arguments *arguments);

/* `selection_text` is "" if it has none. */
void verbose_print_call(const struct call *call, const char *selection_text, bool succeeded);

#endif

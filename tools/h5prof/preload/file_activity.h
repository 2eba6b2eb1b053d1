/* What calls do with files, apart from datasets' elements. All of it needs the ledger's lock, and
 * may move the ledger.
 *
 * Asking HDF5 which file an id is in would cost more than most calls do. So a call counts for the
 * file of its requests or of its dataset, or else for the one that its thread used last. */
#ifndef H5PROF_PRELOAD_FILE_ACTIVITY_H
#define H5PROF_PRELOAD_FILE_ACTIVITY_H

#include "call.h"

/* Makes that the thread's file, if it is open. */
void file_activity_enter(struct ledger **ledger, const struct hdf5_library *library,
                         uint64_t file_number);

/* The thread's file, or 0. */
ledger_link file_activity_file(const struct ledger *ledger);

/* Whether a call has anything to count. */
static inline bool file_activity_concerns(const struct call *call)
{
    return call->topic < TOPIC_SELECTING || call->requests.count > 0;
}

void file_activity_count(struct ledger **ledger, const struct call *call, ledger_link site,
                         bool succeeded);

/* Makes it the thread's file too. NULL if there is no room. */
struct paged_reads *file_activity_paged_reads(struct ledger **ledger,
                                              const struct hdf5_library *library,
                                              uint64_t file_number);

#endif

/* The stage that watches what HDF5 asks of its file drivers, and passes it on unchanged. */
#ifndef H5PROF_PRELOAD_IO_H
#define H5PROF_PRELOAD_IO_H

#include "h5prof/preload/datasets/datasets.h"
#include "h5prof/preload/record/record.h"
#include "preload/library.h"

/* --- Watching HDF5's file drivers. HDF5 tells a driver whether each request is for raw data or for
 * metadata, which neither the kernel nor the bytes can, and a driver need make no system call at
 * all. So our callbacks are put in place of each driver's own, in the copy that HDF5 keeps of it,
 * and pass every request on unchanged. */

/* Before a file is opened or created with that access list. It takes the ledger's lock itself. */
void drivers_watch(struct hdf5_library *library, hid_t access_list);

/* --- The time that HDF5 spends in a file driver or in filters. It goes to the thread's call, or to
 * the process where there is none, as at exit. errno is kept. */

enum inner_work { INNER_IO, INNER_FILTERS };

/* These nest, as when one driver lies on another. Only the outermost pair counts. */
uint64_t inner_time_begin(void);
void inner_time_end(enum inner_work work, uint64_t begun_ns);

/* Counts the requests that h5boost has made itself for the call, past the driver. */
void requests_add_boosted(struct call *call);

/* --- What calls do with files, apart from datasets' elements. All of it needs the ledger's lock,
 * and may move the ledger.
 *
 * Asking HDF5 which file an id is in would cost more than most calls do. So a call counts for the
 * file of its requests or of its dataset, or else for the one that its thread used last. */

/* Makes that the thread's file, if it is open. */
void file_activity_enter(struct ledger **ledger, const struct hdf5_library *library,
                         uint64_t file_number);

/* The thread's file, or 0. */
ledger_link file_activity_file(const struct ledger *ledger);

/* Whether a call has anything to count. */
static inline bool file_activity_concerns(const struct call *call)
{
    return call->topic < TOPIC_SELECTING || call->requests.count > 0 ||
           (call_moves_elements(call) && library_is_parallel(call->library));
}

void file_activity_count(struct ledger **ledger, const struct call *call, bool succeeded);

/* Makes it the thread's file too. NULL if there is no room. */
struct paged_reads *file_activity_paged_reads(struct ledger **ledger,
                                              const struct hdf5_library *library,
                                              uint64_t file_number);

#endif

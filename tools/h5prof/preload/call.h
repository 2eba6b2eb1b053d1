/* One call of a profiled function, from entry to return. HDF5 is asked about a call only after it
 * has succeeded, since any question would erase the error stack of one that failed. */
#ifndef H5PROF_PRELOAD_CALL_H
#define H5PROF_PRELOAD_CALL_H

#include "open_dataset.h"

/* Those that matter to us. What a function does not have is 0. */
struct arguments {
    hid_t id;
    const char *name;
    hid_t link_place;   /* where H5Olink puts it */
    hid_t *access_list; /* which cache_override_begin replaces */

    /* Of a read or write: so many datasets, with one of each for each. */
    size_t count;
    const hid_t *ids;
    const hid_t *memory_types;
    const hid_t *memory_spaces;
    const hid_t *file_spaces;
};

/* Reused from call to call: reset() in call.c must set every field. */
struct call {
    struct hdf5_library *library;
    enum function function;
    enum call_kind kind;

    struct open_dataset *dataset; /* held; the one that it is on, if that is one known dataset */
    const char *opened_name;      /* of a file that it opens */
    bool asks_page_buffer;        /* for that */
    uint64_t flushed_name_key;    /* of one that it flushes */
    uint64_t file_number;         /* of its latest request to a driver; or UNKNOWN */
    hid_t override_list;          /* our copy of its access list, if above 0 */

    uint64_t begun_ns, ns;
    uint64_t begun_share_ns;           /* by the ledger's share_clock_ns */
    uint64_t inner_ns, inner_share_ns; /* in the profiled calls inside it */
    uint64_t io_ns;                    /* in the file driver */
    struct file_io io;                 /* all its metadata, and its dataset's raw data */
    uint64_t lowest_address;           /* of that raw data; or UNKNOWN */
    bool by_system_calls;              /* some of that was counted so */
    bool moved_unowned;                /* raw data that is in no dataset's row */
    bool closed_datasets;              /* with their file */
};

static inline bool call_moves_elements(const struct call *call)
{
    return call->kind == CALL_READ || call->kind == CALL_WRITE;
}

/* NULL if the call is not recorded. errno is kept. */
struct call *call_enter(struct hdf5_library *library, enum function function, enum call_kind kind,
                        struct arguments *arguments);

/* `result` is what the function returned. errno is kept. */
void call_leave(struct call *call, const struct arguments *arguments, int64_t result);

/* The thread's innermost call, or NULL. */
struct call *call_current(void);

#endif

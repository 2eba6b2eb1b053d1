/* One call of a profiled function, from entry to return. HDF5 is asked about a call only after it
 * has succeeded, since any question would erase the error stack of one that failed. */
#ifndef H5PROF_PRELOAD_CALL_H
#define H5PROF_PRELOAD_CALL_H

#include "open_dataset.h"
#include "open_files.h"
#include "preload/boosted.h"

/* Those that matter to us. What a function does not have is 0. */
struct arguments {
    hid_t id;
    const char *name;
    hid_t link_place;    /* where H5Olink puts it */
    unsigned file_flags; /* of one that is opened or created */
    hid_t creation_list; /* of a dataset */
    hid_t *access_list;  /* which cache_override_begin replaces */

    /* Of a read or write: so many datasets, with one of each for each. */
    size_t count;
    const hid_t *ids;
    const hid_t *memory_types;
    const hid_t *memory_spaces;
    const hid_t *file_spaces;
};

/* All that a call asked of file drivers, whoever's data it was. */
struct call_requests {
    uint64_t count, bytes;
    uint64_t rereads, reread_bytes; /* of metadata that this process has read before */
    uint64_t refills;               /* as in struct file_usage */
    bool wrote;
};

/* A cache as HDF5's property lists have it. */
struct list_cache {
    size_t slots;
    size_t bytes;
    double w0;
};

/* The access list that cache_override.c has given a call. */
struct cache_override {
    hid_t list;       /* none unless above 0 */
    bool is_borrowed; /* it is the program's own, and is to get that cache back */
    struct list_cache programs;
};

/* What a call did for one of several datasets. */
struct call_part {
    struct entry_place entry;
    uint8_t paths;
    struct bucket_cost cost;
};

/* Reused from call to call: reset() in call.c must set every field that is read before it is set.
 */
struct call {
    struct hdf5_library *library;
    const void *caller;
    enum function function;
    enum call_kind kind;
    enum topic topic;

    struct open_dataset *dataset;   /* held; the one that it is on, if that is one known dataset */
    const char *opened_name;        /* of a file that it opens */
    struct file_access file_access; /* for that */
    uint64_t flushed_name_key;      /* of one that it flushes */
    uint64_t file_number;           /* of its latest request to a driver; or UNKNOWN */
    struct cache_override override;

    /* For call_time.c. Each share is by the ledger's share_clock_ns. */
    uint64_t begun_ns, begun_share_ns;
    uint64_t ns, share_ns;              /* without the program's callbacks */
    uint64_t inner_ns, inner_share_ns;  /* in the followed calls inside it */
    uint64_t selecting_ns;              /* that went into a transfer's selections before it */
    uint64_t untimed_calls, untimed_ns; /* that came just before it */
    struct time_parts time;             /* its own. Until it ends, only I/O and filters are set. */

    struct boosted_read boosted;
    struct call_requests requests;
    struct file_io io;       /* all its metadata, and its dataset's raw data */
    uint64_t lowest_address; /* of that raw data; or UNKNOWN */
    bool by_system_calls;    /* some of that was counted so */
    bool moved_unowned;      /* raw data that is in no dataset's row */
    bool closed_datasets;    /* with their file */
    bool left_file_open;     /* as it closed one of several references to a file's id */
    hid_t given_id;          /* of a file, an object or an attribute; or 0 */

    /* For buckets.c. */
    uint64_t gap_ns; /* outside HDF5, just before it */
    uint64_t requested_bytes;
    uint8_t paths;
    struct call_part *parts; /* which are freed when it has been counted */
    size_t part_count, part_capacity;
    uint64_t parted_io_ns, parted_filters_ns; /* its time up to its latest request */
};

static inline bool call_moves_elements(const struct call *call)
{
    return call->kind == CALL_READ || call->kind == CALL_WRITE;
}

/* All of these keep errno. An entry gives NULL if the call is not recorded. */

/* For a function that is followed. `result` is what it returned. */
struct call *call_enter(struct hdf5_library *library, const void *caller, enum function function,
                        enum call_kind kind, struct arguments *arguments);
void call_leave(struct call *call, const struct arguments *arguments, int64_t result);

/* For one that is only timed. Within another call, it counts as part of that. */
struct call *call_enter_timed(struct hdf5_library *library, const void *caller,
                              enum function function, enum topic topic);
void call_leave_timed(struct call *call);

/* Around a callback of such a call, in which the thread is the program's again. Meanwhile the call
 * is kept in `paused`, so nothing is left behind if the callback never returns. */
void call_pause(const struct call *call, struct call *paused);
void call_resume(const struct call *paused);

/* The thread's innermost call, or NULL. */
struct call *call_current(void);

#endif

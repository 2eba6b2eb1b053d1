/* The stage that keeps this process's ledger, and what the later stages all share: the clock, the
 * open files and the call in progress. */
#ifndef H5PROF_PRELOAD_RECORD_H
#define H5PROF_PRELOAD_RECORD_H

#include "access/record.h"
#include "access/storage.h"
#include "gauge/gauge.h"
#include "h5prof/ledger.h"
#include "preload/boosted.h"
#include "preload/library.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* --- What h5prof has asked of this process. */

#define LEDGER_NAME_BYTES 64 /* what a path needs after the folder */

struct settings {
    bool recording;
    bool trace;
    bool timeline;
    bool verbose;
    int64_t h5prof_pid; /* if verbose */

    /* Each is negative unless it was given. */
    int64_t cache_bytes;
    int64_t slots;
    double w0;
    struct storage_profile storage;

    char folder[PATH_MAX - LEDGER_NAME_BYTES];
};

/* --- This process's ledger: its file, its lock, and the room for its items.
 *
 * Any function that takes the ledger needs the lock. Never call HDF5 while holding it: a thread
 * inside HDF5 may be waiting for it. A child of fork starts with no ledger. */

const struct settings *recorder_settings(void);

/* Locks the ledger, creating it if need be. NULL, and not locked, if there can be none. */
struct ledger *recorder_lock(void);
void recorder_unlock(void);

/* The same, but only if there is one and its lock is free. */
struct ledger *recorder_try_lock(void);

/* Zeroed room for an item, or 0. The ledger may move, and with it every item. */
ledger_link recorder_allocate(struct ledger **ledger, size_t bytes);

/* Appends to the ledger's spill file. After a failure, ledger->stop_cause says why. */
bool recorder_spill(struct ledger *ledger, const uint8_t *bytes, size_t count);

/* --- The clock by which calls are timed. Under a storage profile it jumps ahead, so that each
 * request seems to take as long as it would there. */

/* How far it is ahead. A child of fork inherits that. */
extern _Atomic uint64_t storage_clock_ahead_ns;

static inline uint64_t storage_clock_now_ns(void)
{
    return gauge_tic() + atomic_load_explicit(&storage_clock_ahead_ns, memory_order_relaxed);
}

/* --- The ledger's entries, and which dataset has which. All of it needs the ledger's lock. A
 * function that takes the ledger by its address may move it. */

/* Where an entry is. A zeroed one is nowhere. */
struct entry_place {
    unsigned generation; /* of the ledger that it is in */
    ledger_link link;    /* 0 if there was no room */
};

/* NULL if it is not in this ledger. Valid until the lock is released or the ledger moves. */
static inline struct ledger_entry *entry_at(struct ledger *ledger, const struct entry_place *place)
{
    return place->generation == ledger->generation ? ledger_item(ledger, place->link) : NULL;
}

/* The latest entry under a key, which here and below is a dataset's location_key. */
struct entry_place entries_find(struct ledger *ledger, uint64_t key);

/* After a dataset has been created where another may have been. */
void entries_forget(struct ledger *ledger, uint64_t key);

/* Adds one that no call has been counted in yet. The description's name may be NULL. */
struct entry_place entries_add(struct ledger **ledger, uint64_t key, uint64_t address,
                               const struct dataset *description,
                               const struct dataset_conditions *conditions);

/* The ledger_file with those texts, which is added if need be; or 0. */
ledger_link entries_file(struct ledger **ledger, const char *name, const char *path);

void entries_rename(struct ledger **ledger, const struct entry_place *place, const char *name);

/* That of an entry, which gets one if need be; or NULL. */
struct slow_usage *entries_slow_usage(struct ledger **ledger, const struct entry_place *place);

/* Opens of a dataset that has no entry, since it was not used, are kept for one that it may get. */
void entries_keep_opens(struct ledger *ledger, uint64_t key, uint64_t opens);

/* Counts so many calls with that selection's shape. The commonest shapes are kept: a new one takes
 * the place of the rarest. */
void entries_count_selection(struct ledger **ledger, const struct entry_place *place,
                             const struct selection *selection, uint64_t calls);

/* --- The records from which h5prof makes the trace and the timeline. They gather in the ledger's
 * buffer, and spill to a file when it is full. */

void records_append(struct ledger *ledger, const uint8_t *body, size_t bytes);

void records_append_access(struct ledger *ledger, const struct ledger_entry *entry,
                           const struct access *access);

/* For OP_FLUSH and OP_CLOSE, which have no fields. */
void records_append_operation(struct ledger *ledger, const struct ledger_entry *entry,
                              enum operation operation);

/* For OP_RESIZE and RECORD_INHERIT, whose fields here are the entry's extent. */
void records_append_extent(struct ledger *ledger, const struct ledger_entry *entry, unsigned type);

/* --- The files that HDF5 has open, by their numbers. All of it needs the ledger's lock. */

/* What a file's flags and access list asked for. */
struct file_access {
    bool is_writable, is_swmr, has_live_readers;
    bool has_page_buffer;
    struct cache cache; /* all 0 if it is not known */
};

/* This one asks HDF5, and must not have the lock. */
struct file_access file_access_read(const struct hdf5_library *library, hid_t list);

struct open_file {
    bool watched; /* its driver's requests are seen, and its close */
    bool is_in_memory;
    bool has_default_driver, is_parallel;
    struct file_access access;
    uint64_t end_at_open; /* 0 unless it is watched */
    uint64_t dataset_ids; /* for handles.c */

    /* Found once, since the program may change its folder or rename the file. It is NULL until
     * then, and "" for what is no local file. */
    char *path;
    char *name; /* as the program gave it; NULL as long as the path is */

    struct entry_place record; /* of its ledger_file, for file_activity.c */
};

/* NULL if it is not open, as far as is known. */
struct open_file *open_files_find(const struct hdf5_library *library, uint64_t number);

/* Finds it or adds it; NULL without memory. `name` is as the program gave it, or NULL. */
struct open_file *open_files_add(const struct hdf5_library *library, uint64_t number,
                                 const char *name);

/* Gives whether datasets in it still had ids. */
bool open_files_remove(const struct hdf5_library *library, uint64_t number);

/* --- The call that a thread is in, which every stage adds to. HDF5 is asked about a call only
 * after it has succeeded, since any question would erase the error stack of one that failed. */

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
    hid_t transfer_list;
};

/* All that a call asked of file drivers, whoever's data it was. */
struct call_requests {
    uint64_t count, bytes;
    uint64_t reread_bytes; /* of metadata that this process has read before */
    uint64_t evicted_bytes, refills, metadata_order; /* as in struct file_usage */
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

    /* For open_ids.c. */
    hid_t made_id;   /* of any kind; or 0 */
    uint16_t weight; /* the calls of its function that it stands for */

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

/* The thread's innermost call, or NULL. Only call.c sets it. */
extern PER_THREAD struct call *current_call;

/* Sets a part of a call aside for a dataset that the call is not on, or not on alone. */
void call_set_aside(struct call *call, const struct call_part *part);

#endif

/* What a profiled process records. It lies in a shared mapping of a scratch file, which outlives a
 * crash or SIGKILL. Only the h5prof of the same build reads it. */
#ifndef H5PROF_LEDGER_H
#define H5PROF_LEDGER_H

#include "access/buckets.h"
#include "access/storage.h"
#include "access/trace_fields.h"
#include "dataset/dataset.h"
#include "functions.h"
#include "gauge/gauge.h"

#define LEDGER_PREFIX "ledger-"
#define SPILL_SUFFIX ".spill" /* of the file for the records that have left the buffer */

/* Tells a ledger that is ready, and has this build's structs, from any other file. */
#define LEDGER_MARK                                                                                \
    (0x6835706fU + sizeof(struct ledger) + sizeof(struct ledger_entry) + sizeof(struct dataset))

#define RECORD_BUFFER_BYTES (256 * KIB)
#define MAX_TIMELINE_CALLS 1000000

#define PROGRAM_NAME_BYTES 32
#define HOST_NAME_BYTES 72
#define PACKAGE_NAME_BYTES 36

#define SELECTION_SHAPES_KEPT 6

/* Where an item lies, from the start of the ledger, in units of LEDGER_UNIT_BYTES. 0 is none. An
 * item is linked to only once it is whole, so a reader goes by the links alone. */
typedef uint32_t ledger_link;
#define LEDGER_UNIT_BYTES sizeof(uint64_t)

/* How the program had a dataset, and how much of that is known. */
struct dataset_conditions {
    struct cache cache; /* all 0 unless it is chunked, or virtual: then it is its file's */
    struct hdf5_version hdf5;
    bool inspected; /* if not, only the names in its description are sure */
    bool created;   /* by this process, and not read or written before */
    bool fresh;     /* it had no chunk when the accesses began */
    bool partial;   /* some accesses are not recorded, or stand as their bounding boxes */
    bool inherited; /* it was open, with a warm cache, when this process was forked */

    bool unwatched;       /* its file's driver could not be watched, so its I/O is unknown */
    bool page_buffered;   /* a page buffer hides some fetches of its filtered chunks */
    bool by_system_calls; /* its driver does not tell the sizes of its requests */
};

/* How often a dataset's selections had one shape. It has room for the dataset's rank, or for 1. */
struct ledger_selection {
    ledger_link next;
    uint8_t rank;
    bool irregular; /* strided, or a list of blocks or points */
    uint64_t calls;
    uint64_t dim[];
};

#define MOST_CALLERS 4
#define CALLED_BY "\x1e"

/* How a site's cost changes through the run. Calls that may be too quick to time add only time. */
#define GROWTH_MARKS 6

struct site_growth {
    uint64_t calls, ns;
    uint64_t marks_ns[GROWTH_MARKS]; /* `ns` at the latest powers of 2 of `calls`, by their logs */
};

/* Identifiers that one function has made at one site, and that were still open at the last look. */
struct ledger_open_ids {
    ledger_link next, site;
    uint16_t function;
    uint8_t kind; /* an enum id_class */
    uint64_t count;
};

/* A place in the program from which HDF5 was called. */
struct ledger_site {
    ledger_link next;
    uint8_t interface, lowest; /* as in struct call_site */
    bool under_dask, opens_for_each_call;
    bool in_python;
    bool sampled;       /* its calls share their return addresses with those of other places */
    uint64_t calls, ns; /* time that calls overlap is divided among them */

    struct site_growth growth;

    /* In Python, PATH:LINE, and the same for each caller after CALLED_BY. For a tool, its name.
     * Otherwise a line for each frame, the innermost first: its offset in hexadecimal, a space, and
     * the path of its object. */
    char text[];
};

/* What sets a bucket apart. It has no padding. */
struct bucket_key {
    ledger_link site, entry;
    ledger_link file; /* 0 if it has an entry */
    uint8_t operation, paths;
    uint16_t function;
};

/* As in struct bucket. Time that calls overlap is divided among them. */
struct bucket_cost {
    uint64_t count, requested_bytes, reread_bytes;
    struct file_io io;
    uint64_t ns[COST_WRAPPER];
    uint64_t gap_ns; /* before its calls, by which a line's buckets share their wrapper's time */
};

static inline void bucket_cost_add(struct bucket_cost *sum, const struct bucket_cost *cost)
{
    sum->count += cost->count;
    sum->requested_bytes += cost->requested_bytes;
    sum->reread_bytes += cost->reread_bytes;
    file_io_add(&sum->io, &cost->io);
    for (size_t kind = 0; kind < COST_WRAPPER; kind++)
        sum->ns[kind] += cost->ns[kind];
    sum->gap_ns += cost->gap_ns;
}

static inline uint64_t bucket_cost_ns(const struct bucket_cost *cost)
{
    return cost->ns[COST_IO] + cost->ns[COST_FILTERS] + cost->ns[COST_LIBRARY];
}

struct ledger_bucket {
    ledger_link next;
    ledger_link sibling; /* with the same dataset, or else file; only the process reads it */
    struct bucket_key key;
    struct bucket_cost cost;
};

/* The buckets that a dataset had when it was closed, in an eighth of their room. */
struct packed_buckets {
    ledger_link next; /* from the close before */
    uint8_t count;
    uint8_t bytes[]; /* for each, a bit for each of its numbers that is not 0; and then those */
};

#define BUCKET_NUMBERS (4 + sizeof(struct bucket_cost) / sizeof(uint64_t))

union bucket_numbers {
    struct {
        uint64_t site, operation, paths, function;
        struct bucket_cost cost;
    };

    uint64_t all[BUCKET_NUMBERS];
};

/* Work outside HDF5. A wrapper's is not yet with the buckets of its site. */
struct ledger_owner {
    ledger_link next, site;
    enum owner owner;
    char package[PACKAGE_NAME_BYTES];
    uint64_t ns;
};

/* A stretch of a process's life, and how much of it was work and not waiting. */
struct ledger_stretch {
    ledger_link next; /* the one before it */
    uint64_t ns, work_ns;
};

/* One file, over all its opens. */
struct ledger_file {
    ledger_link next;
    ledger_link buckets;
    ledger_link paged_reads; /* 0 without a storage profile */
    struct file_usage usage;
    char texts[]; /* two: the name that the program gave, and the path or "" */
};

/* Of a virtual dataset, from virtual_mappings_pack. Our own HDF5 may be too old to read them. */
struct ledger_mappings {
    uint64_t bytes;
    uint8_t packed[];
};

/* One dataset under one chunk cache. A program may have a million, so it is kept small. */
struct ledger_entry {
    ledger_link next;
    ledger_link file;
    ledger_link name;       /* a text; 0 while it has none that is known */
    ledger_link selections; /* the commonest, in no order */
    ledger_link slow_usage; /* 0 while it would be empty */
    ledger_link mappings;
    ledger_link buckets, packed_buckets;

    uint32_t number; /* from 0, in the order of the links */
    uint32_t description_bytes;
    uint32_t rank;
    uint64_t address;                 /* in its file */
    uint64_t signature;               /* from dataset_signature */
    uint32_t used_file, written_file; /* the numbers of its file at the latest session and write */
    uint64_t fresh_from; /* it is not fresh after all if it has data below this address */

    struct usage usage;
    struct dataset_conditions conditions;

    /* The latest extent. The description from dataset_pack follows it, and has the first. */
    uint64_t dim[];
};

static inline struct shape ledger_entry_extent(const struct ledger_entry *entry)
{
    struct shape extent = {.rank = entry->rank};

    for (unsigned i = 0; i < extent.rank; i++)
        extent.dim[i] = entry->dim[i];
    return extent;
}

struct function_times {
    struct gauge_stats ns; /* of each call */
    uint64_t total_ns;     /* recursion counts once */
    uint64_t self_ns;      /* without the profiled calls inside it */
    uint64_t share_ns;     /* the same, with time that calls overlap divided among them */
    uint64_t failures;

    /* Beside all those: calls that were only counted, and an estimate of their time. */
    uint64_t untimed_calls, untimed_ns;
};

/* The moment of a fork, in the parent's ledger. */
struct fork_point {
    uint64_t ledger_id; /* 0 if the process has no such parent */
    uint64_t records;
};

/* What one process, or all together, asked of their file drivers. */
struct driver_totals {
    struct file_io io;
    uint64_t heap_bytes; /* of the raw data: variable-length values in no dataset's row */

    /* Those that are counted by the system calls within them, and those calls. */
    uint64_t unsized_requests, system_calls;
    bool has_unwatched_file;
};

static inline void driver_totals_add(struct driver_totals *sum, const struct driver_totals *totals)
{
    file_io_add(&sum->io, &totals->io);
    sum->heap_bytes += totals->heap_bytes;
    sum->unsized_requests += totals->unsized_requests;
    sum->system_calls += totals->system_calls;
    sum->has_unwatched_file |= totals->has_unwatched_file;
}

/* What a process would have waited for under a storage profile. */
struct storage_waits {
    uint64_t requests, bytes;
    uint64_t inherited_ns; /* by which its clock was ahead at the start */
    uint64_t added_ns;     /* since then */
    uint64_t excess_ns;    /* that requests took here, beyond what they would there */
};

struct ledger {
    uint64_t mark;
    uint64_t id;
    unsigned generation; /* differs from that of every ledger that the process had before a fork */
    struct fork_point forked_at;

    int64_t pid;
    int64_t rank; /* -1 outside MPI */
    char program[PROGRAM_NAME_BYTES];
    char host[HOST_NAME_BYTES];
    struct hdf5_version hdf5; /* all 0 until it is known */

    uint64_t first_ns, last_ns; /* when its calls began, and when the latest began or ended */
    uint64_t threads_inside;    /* HDF5, since last_ns */
    uint64_t busy_ns;           /* while any thread was in HDF5 */
    uint64_t share_clock_ns;    /* it runs then too, but slower by the number of those threads */
    struct function_times functions[FUNCTION_COUNT];
    struct driver_totals drivers;
    struct storage_waits storage;

    /* Summed over the threads. */
    struct time_parts time; /* with what HDF5 does at exit, which is in no call */
    uint64_t between_ns;    /* from the end of a call to the start of the thread's next */

    uint64_t resident_bytes;    /* the most, up to the last look at its identifiers */
    uint64_t stray_ns;          /* of HDF5's drivers and filters in no call */
    bool lacks_samples;         /* for some time, though it has a wrapper */
    uint64_t lead_ns;           /* by which the first stretch begins before first_ns */
    uint64_t stretched_hdf5_ns; /* of busy_ns and stray_ns, what the stretches have */

    /* Each links to the one before it. */
    ledger_link latest_site, latest_file, latest_bucket, latest_stretch, latest_owner;
    ledger_link latest_open_ids;
    ledger_link fileless_buckets;
    ledger_link spare_buckets; /* empty again, since they have been packed */
    uint32_t bucket_count;     /* with the packed ones */

    _Atomic ledger_link first_entry;
    ledger_link last_entry;
    uint64_t entry_count;
    uint64_t untracked_datasets; /* there was no room for their entries */
    uint64_t used_bytes;         /* with the items */

    /* A record is a length and a body, as in a trace. Its dataset is the number of an entry. */
    uint64_t record_count;
    uint64_t timeline_calls;
    uint64_t spilled_bytes, buffered_bytes;
    int stop_cause; /* the errno with which recording stopped, or 0 */
    uint8_t buffer[RECORD_BUFFER_BYTES];

    /* The items follow. */
};

/* NULL for the link 0. */
static inline void *ledger_item(const struct ledger *ledger, ledger_link link)
{
    return link ? (char *)ledger + link * LEDGER_UNIT_BYTES : NULL;
}

static inline ledger_link ledger_link_to(const struct ledger *ledger, const void *item)
{
    return item ? (ledger_link)(((uintptr_t)item - (uintptr_t)ledger) / LEDGER_UNIT_BYTES) : 0;
}

#endif

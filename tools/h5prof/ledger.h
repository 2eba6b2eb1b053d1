/* What a profiled process records. It lies in a shared mapping of a scratch file, which outlives a
 * crash or SIGKILL. Only the h5prof of the same build reads it. */
#ifndef H5PROF_LEDGER_H
#define H5PROF_LEDGER_H

#include "access/usage.h"
#include "dataset/chunk_cache.h"
#include "functions.h"
#include "gauge/gauge.h"

/* How h5prof instructs the processes. */
#define ENV_FOLDER "H5PROF_FOLDER"
#define ENV_TRACE "H5PROF_TRACE"
#define ENV_TIMELINE "H5PROF_TIMELINE"
#define ENV_VERBOSE "H5PROF_VERBOSE" /* h5prof's process id */
#define ENV_CACHE "H5PROF_CACHE"
#define ENV_SLOTS "H5PROF_SLOTS"
#define ENV_W0 "H5PROF_W0" /* in millionths */

#define LEDGER_PREFIX "ledger-"
#define SPILL_SUFFIX ".spill" /* the records that have left the buffer */
#define LEDGER_MARK (0x6835706fU + sizeof(struct ledger) + sizeof(struct dataset_tally))
#define BUFFER_BYTES (256 * KIB)
#define MAX_TIMELINE_CALLS 1000000
#define SHAPES_KEPT 6
#define TEXT_BYTES 1024

/* The figures of a dataset that add up over processes. */
enum count {
    COUNT_PROCESSES,
    COUNT_OPENS,
    COUNT_SESSIONS, /* opens that began with an empty cache and did I/O */
    COUNT_READS,
    COUNT_WRITES,
    COUNT_ASKED_READ, /* bytes */
    COUNT_ASKED_WRITTEN,
    COUNT_NS,
    COUNT_FLUSHES, /* that followed a write */
    COUNT_FILL_BYTES,
    COUNT_CONVERTED_BYTES,
    COUNT_CONVERTED_NS,
    COUNT_SOFT_CONVERTED_BYTES, /* by HDF5's bit-by-bit path */
    COUNT_COSTLY_CALLS,
    COUNT_COSTLY_NS,
    COUNT_COSTLY_ELEMENTS,
    COUNT_SHARED_IO, /* calls whose bytes may be its own or another dataset's */
    COUNTS
};

struct dataset_tally {
    uint64_t counts[COUNTS];
    struct file_io io;
    struct layout layout; /* at its latest extent */
    struct cache cache;
    unsigned flags, storage, hdf5_major; /* enum dataset_flag, and H5D_layout_t */
    bool created;

    struct shape_tally {
        uint64_t calls;
        bool irregular;
        struct shape shape;
    } shapes[SHAPES_KEPT];

    char file[TEXT_BYTES], path[TEXT_BYTES], name[TEXT_BYTES], filter[64], type[24],
        memory_type[24];
};

struct function_tally {
    struct gauge_stats ns;
    uint64_t total_ns, self_ns, failures;
};

struct ledger {
    uint64_t mark;
    int64_t pid, rank; /* the rank is -1 outside MPI */
    char program[32], host[72], hdf5[24];
    uint64_t first_ns, last_ns, busy_ns; /* busy: while any thread was in HDF5 */
    struct function_tally functions[FUNCTIONS];
    struct file_io io;
    uint64_t dataset_count, untracked_datasets;
    /* Records are a length and a body, as in a trace, with this process's numbers for datasets. */
    uint64_t entries, timeline_calls, spilled_bytes, buffered_bytes;
    int64_t stop_cause; /* the errno with which recording stopped, or 0 */
    uint8_t buffer[BUFFER_BYTES];
    struct dataset_tally datasets[];
};

/* This process's rank and the job's size, as launchers give them; -1 outside MPI. */
int64_t launcher_rank(void);
int64_t launcher_size(void);

#endif

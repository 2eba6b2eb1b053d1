/* What a profiled process records. It lies in a shared mapping of a scratch file, which outlives a
 * crash or SIGKILL. Only the h5prof of the same build reads it. */
#ifndef H5PROF_LEDGER_H
#define H5PROF_LEDGER_H

#include "access/usage.h"
#include "dataset/dataset.h"
#include "functions.h"
#include "gauge/gauge.h"

#include <stdalign.h>

#define LEDGER_PREFIX "ledger-"
#define SPILL_SUFFIX ".spill" /* of the file for the records that have left the buffer */

/* Tells a ledger that is ready, and has this build's structs, from any other file. */
#define LEDGER_MARK                                                                                \
    (0x6835706fU + sizeof(struct ledger) + sizeof(struct ledger_entry) + sizeof(struct dataset))

#define RECORD_BUFFER_BYTES (256 * KIB)
#define MAX_TIMELINE_CALLS 1000000

#define PROGRAM_NAME_BYTES 32
#define HOST_NAME_BYTES 72
#define VERSION_BYTES 24

/* How the program had a dataset, and how much of that is known. */
struct dataset_conditions {
    struct cache cache; /* all 0 unless it is chunked */
    unsigned hdf5_major;
    bool inspected; /* if not, only the names in its description are sure */
    bool created;   /* by this process, and not read or written before */
    bool fresh;     /* it had no chunk when the accesses began */
    bool partial;   /* some accesses are not recorded, or stand as their bounding boxes */
};

/* One dataset under one chunk cache. */
struct ledger_entry {
    struct usage usage;
    struct dataset_conditions conditions;
    struct shape shape; /* the latest, whereas the description has the first */

    uint64_t description_bytes;
    char description[]; /* from dataset_pack */
};

/* From the start of an entry to that of the next. */
static inline uint64_t ledger_entry_bytes(uint64_t description_bytes)
{
    const uint64_t unit = alignof(struct ledger_entry);

    return sizeof(struct ledger_entry) + ceil_div(description_bytes, unit) * unit;
}

struct function_times {
    struct gauge_stats ns; /* of each call */
    uint64_t total_ns;     /* recursion counts once */
    uint64_t self_ns;      /* without the profiled calls inside it */
    uint64_t failures;
};

struct ledger {
    uint64_t mark;
    unsigned generation; /* differs from that of every ledger that the process had before a fork */

    int64_t pid;
    int64_t rank; /* -1 outside MPI */
    char program[PROGRAM_NAME_BYTES];
    char host[HOST_NAME_BYTES];
    char hdf5_version[VERSION_BYTES];

    uint64_t first_ns, last_ns; /* when its calls began and ended */
    uint64_t busy_ns;           /* while any thread was in HDF5 */
    struct function_times functions[FUNCTION_COUNT];
    struct file_io io;

    /* An entry comes within entry_bytes only once it is whole, so a reader goes by that alone. */
    _Atomic uint64_t entry_bytes;
    uint64_t entry_count;
    uint64_t untracked_datasets; /* there was no room for their entries */

    /* A record is a length and a body, as in a trace. Its dataset is the number of an entry. */
    uint64_t record_count;
    uint64_t timeline_calls;
    uint64_t spilled_bytes, buffered_bytes;
    int stop_cause; /* the errno with which recording stopped, or 0 */
    uint8_t buffer[RECORD_BUFFER_BYTES];

    alignas(struct ledger_entry) char entries[];
};

#endif

/* An engine is a way of moving bytes to and from a file. To add one, write engine_NAME.c, which
 * defines `const struct engine engine_NAME`, and give it a row in engines.def. engine_posix.c is
 * the model for one request at a time, and engine_aio.c for a queue.
 *
 * An engine's functions are called in this order:
 *
 *   obstacle, setup                      once for a row of results
 *       open, transfer..., sync, close   for each run, all of it timed
 *   teardown
 *
 * A queued engine has submit and reap in place of transfer. Any other function may be NULL.
 * Those that return int give 0, or -1 with the failure recorded (base/error.h). Timed ones should
 * neither allocate nor print. */
#ifndef IOPIPE_ENGINES_H
#define IOPIPE_ENGINES_H

#include "base/error.h"
#include "base/text.h"
#include "hdf5/parallel.h"
#include "iopipe/workload/workload.h"

/* One read or write. The caller owns it and its buffer, which is page-aligned. */
struct io_request {
    char *buffer;
    uint64_t offset;
    size_t bytes;
    size_t done_bytes; /* 0 at first; then what short transfers have moved so far */
    uint64_t begun_ns; /* the caller's */
};

/* One engine at one set of settings: a row of the results. */
struct job {
    const struct workload *workload;
    const struct engine *engine;
    const char *path; /* NULL with FILE_NONE */
    uint64_t request_bytes;
    unsigned depth;     /* requests in flight; 1 unless the engine is queued */
    unsigned partition; /* the rank whose requests it makes */
    bool writing;
    bool direct;     /* with O_DIRECT */
    bool collective; /* all ranks make each transfer together */
    bool creating;   /* open must make the file, which may not exist */

    /* Under --file, its requests. Otherwise there are none here, and they cut the file evenly. */
    struct extents listed;

    /* The engine's own. */
    int fd;      /* -1 at first; see internal.h */
    void *state; /* of state_bytes, zeroed before setup and freed after teardown */
    struct collective collective_calls;  /* what HDF5 made of `collective` in this run */
    uint64_t open_io_ns, transfer_io_ns; /* of engine_user_hdf5, over all its runs */
};

/* Engines of one kind work on the same scratch file. Unless a job is `creating`, that is written in
 * full beforehand. */
enum file_kind {
    FILE_RAW,  /* plain bytes */
    FILE_HDF5, /* one dataset, DATASET_NAME. The engine creates it when the job is `creating` */
    FILE_NONE,
    FILE_KINDS
};

struct engine {
    const char *row_name; /* "raw" in the rows "in raw" and "out raw"; no two engines share one */
    enum file_kind file_kind;
    bool queued;     /* it gets a row for each --depth, and always uses O_DIRECT */
    bool collective; /* it honours --collective */
    size_t state_bytes;

    /* Why this build or system cannot run the job, and what to do instead; or NULL if it can. The
     * row is then skipped, and nothing else is called. The job has no state yet. */
    const char *(*obstacle)(const struct job *job);

    /* Prepares job->state. Text from text_format lasts until teardown. */
    int (*setup)(struct job *job);

    /* Undoes setup, even a failed one, and ends any requests that are still in flight. */
    void (*teardown)(struct job *job);

    /* Opens job->path for job->writing or for reading, with O_DIRECT if job->direct. */
    int (*open)(struct job *job);

    /* Moves all of the request's bytes before it returns. In a collective job the last request may
     * have no bytes, and the collective call must still be made. */
    int (*transfer)(struct job *job, struct io_request *request);

    /* Starts all of these requests, or keeps them for reap to start, without waiting for any. No
     * more than job->depth are ever unfinished. The array is the caller's to reuse. */
    int (*submit)(struct job *job, struct io_request **requests, unsigned count);

    /* Waits for a completion, and submits the rest of any request that completed short. Puts those
     * that are whole in `finished`, and returns how many: from 0 to job->depth, or -1. */
    int (*reap)(struct job *job, struct io_request **finished);

    /* Makes what was written durable on the device. */
    int (*sync)(struct job *job);

    /* Undoes open, even a failed one. */
    int (*close)(struct job *job);
};

#define ENGINE(name, when) extern const struct engine engine_##name;
#include "iopipe/engines/engines.def"
#undef ENGINE

/* It takes the place of engine_hdf5 under --file. */
extern const struct engine engine_user_hdf5;

/* --- What follows from the table in engines.def. A set of engines has the bit 1 << id for each. */

enum engine_id {

#define ENGINE(name, when) ENGINE_##name,
#include "iopipe/engines/engines.def"
#undef ENGINE
    ENGINE_COUNT
};

extern const struct engine *const engines[ENGINE_COUNT];

/* As --engine takes them. Ends with NULL. */
extern const char *const engine_names[ENGINE_COUNT + 1];

static inline bool engines_contain(unsigned set, enum engine_id id)
{
    return (set >> id) & 1;
}

/* The set that so many ranks run without --engine. */
unsigned engines_default(unsigned ranks);

/* Whether any of the set works on a file. */
bool engines_use_file(unsigned set);

/* NULL if no engine has that row_name. */
const struct engine *engine_of_row(const char *row_name);

/* What --help says of --engine, and of --depth. */
struct label engines_help(void);
struct label engines_depth_help(void);

#endif

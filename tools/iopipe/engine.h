/* A way of moving bytes to and from a file. Each engine is one file behind this interface. */
#ifndef IOPIPE_ENGINE_H
#define IOPIPE_ENGINE_H

#include "dataset/parallel.h"
#include "workload.h"

struct request {
    char *buffer;
    uint64_t offset, begun_ns;
    size_t bytes, done; /* done: what a short completion has moved so far */
};

/* One engine at one set of settings. */
struct job {
    const struct workload *workload;
    const struct engine *engine;
    const char *path;
    bool writing, direct;
    bool creating; /* the file is still empty */
    bool collective;
    unsigned share; /* the rank whose requests it makes */
    struct collective granted;
    uint64_t request_bytes;
    unsigned depth;
    int fd;
    void *state; /* the engine's own, zeroed, from setup to teardown */
};

enum file_kind { FILE_RAW, FILE_HDF5, FILE_NONE };

/* Functions that an engine has no use for are NULL. */
struct engine {
    const char *row; /* "raw" in "in raw" */
    enum file_kind file;
    size_t state_bytes;
    /* Why this build or system cannot run the job, or NULL. */
    const char *(*obstacle)(const struct job *job);
    /* Not timed. teardown follows even a failed setup, and ends any requests still in flight. */
    int (*setup)(struct job *job);
    void (*teardown)(struct job *job);
    /* Timed. close follows even a failed open. */
    int (*open)(struct job *job);
    /* Starts all the requests. An engine without reap is given one, and finishes it. */
    int (*submit)(struct job *job, struct request **requests, unsigned count);
    /* Waits for requests to finish whole, and returns how many it put in `done`: up to the depth,
     * maybe 0. */
    int (*reap)(struct job *job, struct request **done);
    int (*sync)(struct job *job);
    int (*close)(struct job *job);
};

enum engine_id {
    ENGINE_POSIX,
    ENGINE_HDF5,
    ENGINE_AIO,
    ENGINE_URING,
    ENGINE_MPIIO,
    ENGINE_NULL,
    ENGINES
};

extern const char *const engine_names[ENGINES + 1];
extern const struct engine *const engines[ENGINES];
extern const struct engine engine_posix, engine_hdf5, engine_aio, engine_uring, engine_mpiio,
    engine_null;
unsigned engines_default(void);

/* How many requests to hand the kernel at once. The device starts on a batch only when all of it
 * has been prepared, so one as large as the queue leaves the device and the CPU waiting for each
 * other in turn. */
static inline unsigned job_batch(const struct job *job)
{
    return (job->depth + 11) / 12;
}

/* For engines that work on job->fd. */
int descriptor_open(struct job *job);
int descriptor_sync(struct job *job);
int descriptor_close(struct job *job);
/* Accounts for a completion: bytes moved, or a negative errno. Gives 1 if the request is now whole,
 * 0 if the rest must be submitted again, or -1. */
int request_complete(const struct job *job, struct request *request, int64_t result);

#endif

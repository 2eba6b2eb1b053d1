/* A scratch file of the device test. There is one of plain bytes and one of HDF5, and each serves
 * all the rows of its kind. It is removed when the program ends. Under --file it is the user's
 * instead, and is only read and evicted. */
#ifndef IOPIPE_DATA_FILE_H
#define IOPIPE_DATA_FILE_H

#include "engine.h"

/* A zeroed one has not been created. */
struct data_file {
    const char *path;
    const char *read_path; /* with --file-per-rank and --shift, another rank's */
    bool is_filled;        /* all of it has been written */
    bool evicted;          /* from the page cache, by us */

    uint64_t generation;            /* of its data: how many runs have written to it */
    uint64_t created_request_bytes; /* the size of request that divided it among the ranks */
    uint64_t marked_request_bytes;  /* of the requests that last wrote all of it; else 0 */
};

/* Collective. Creates it empty. The paths go into `arena`. */
int data_file_create(struct data_file *file, const struct workload *workload, struct arena *arena);

/* Collective. Writes the whole file, unless it holds what the job needs. Reads of holes would never
 * reach the device, and writes that extend a file are not asynchronous. */
int data_file_fill(struct data_file *file, const struct job *job);

/* Puts the page cache in the state that the job's next run is to start from, or removes the file if
 * that run creates it. Under --cold, `resident_bytes` is what stayed in the cache; otherwise 0. */
int data_file_prepare_run(struct data_file *file, const struct job *job, uint64_t *resident_bytes);

/* After a timed run has written some or all of it. Syncs it, or the next run would pay for that. */
int data_file_finish_writing(struct data_file *file);

/* Drops it from the page cache. */
int data_file_evict(struct data_file *file, uint64_t *resident_bytes);

#endif

/* The scratch files of a workload: one of plain bytes, and one of HDF5. */
#ifndef IOPIPE_FILES_H
#define IOPIPE_FILES_H

#include "engine.h"

struct file {
    const char *path, *read_path; /* with a file for each rank, reads may be of another's */
    uint64_t laid_bytes;          /* the request size that shared the file out when it was made */
    uint64_t
        request_bytes;   /* of the requests that last wrote all of it; 0 if there is no such data */
    uint64_t generation; /* of that data */
    bool evicted;
};

/* These are collective. */
int file_create(struct file *file, const struct workload *workload);
/* Writes the whole file, unless it holds what the job needs. Reads of holes would never reach the
 * device, and writes that extend a file are not asynchronous. */
int file_prepare(struct file *file, const struct job *job);
/* Puts the page cache in the state that the job's next run is to start from. */
int file_settle(struct file *file, const struct job *job, uint64_t *resident_bytes);

#endif

/* What the files of this stage share. */
#ifndef IOPIPE_ENGINES_INTERNAL_H
#define IOPIPE_ENGINES_INTERNAL_H

#include "iopipe/engines/engines.h"

/* --- What engines that work on a file descriptor, job->fd, have in common. */

#define BATCHES_PER_QUEUE 12

/* An engine's open, sync and close. The file is opened O_RDONLY or O_WRONLY, so an engine that maps
 * it needs an open of its own. */
int descriptor_open(struct job *job);
int descriptor_sync(struct job *job);
int descriptor_close(struct job *job);

enum completion {
    COMPLETION_FAILED = -1, /* and recorded */
    COMPLETION_SHORT,       /* the rest, from done_bytes on, must be submitted again */
    COMPLETION_WHOLE,
};

/* Accounts for the result of one system call: the bytes that it moved, or a negative errno. */
enum completion descriptor_complete(const struct job *job, struct io_request *request,
                                    int64_t result);

/* How many requests to hand the kernel at once. The device starts on a batch only when all of it
 * has been prepared, so one as large as the queue leaves the device and the CPU waiting for each
 * other in turn. */
static inline unsigned descriptor_batch_size(const struct job *job)
{
    return (job->depth + BATCHES_PER_QUEUE - 1) / BATCHES_PER_QUEUE;
}

#endif

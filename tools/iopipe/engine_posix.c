/* pread and pwrite, one request at a time. */
#include "engine.h"

#include <unistd.h>

static int submit(struct job *job, struct request **requests, unsigned count)
{
    struct request *request = *requests;
    int whole = request->bytes == 0;
    (void)count;
    while (!whole) {
        char *rest = request->buffer + request->done;
        size_t bytes = request->bytes - request->done;
        off_t offset = (off_t)(request->offset + request->done);
        ssize_t moved = job->writing ? pwrite(job->fd, rest, bytes, offset)
                                     : pread(job->fd, rest, bytes, offset);
        whole = request_complete(job, request, moved < 0 ? -errno : moved);
    }
    return whole < 0 ? -1 : 0;
}

const struct engine engine_posix = {.row = "raw",
                                    .open = descriptor_open,
                                    .submit = submit,
                                    .sync = descriptor_sync,
                                    .close = descriptor_close};

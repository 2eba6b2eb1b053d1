/* pread and pwrite, one request at a time. */
#include "iopipe/engines/internal.h"

#include <unistd.h>

static int transfer(struct job *job, struct io_request *request)
{
    enum completion completion;

    do {
        char *rest = request->buffer + request->done_bytes;
        size_t bytes = request->bytes - request->done_bytes;
        off_t offset = (off_t)(request->offset + request->done_bytes);

        ssize_t moved = job->writing ? pwrite(job->fd, rest, bytes, offset)
                                     : pread(job->fd, rest, bytes, offset);
        completion = descriptor_complete(job, request, moved < 0 ? -errno : moved);
    } while (completion == COMPLETION_SHORT);

    return completion == COMPLETION_FAILED ? -1 : 0;
}

const struct engine engine_posix = {
    .row_name = "raw",
    .file_kind = FILE_RAW,
    .open = descriptor_open,
    .transfer = transfer,
    .sync = descriptor_sync,
    .close = descriptor_close,
};

#include "iopipe/engines/internal.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

int descriptor_open(struct job *job)
{
    int flags = O_CLOEXEC | (job->writing ? O_WRONLY : O_RDONLY);
    if (job->direct)
        flags |= O_DIRECT;
    if (job->creating)
        flags |= O_CREAT;

    job->fd = open(job->path, flags, S_IRUSR | S_IWUSR);
    return job->fd < 0 ? fail_errno("cannot open '%s'", job->path) : 0;
}

int descriptor_sync(struct job *job)
{
    if (TEMP_FAILURE_RETRY(fdatasync(job->fd)))
        return fail_errno("cannot sync '%s'", job->path);
    return 0;
}

int descriptor_close(struct job *job)
{
    int fd = job->fd;
    if (fd < 0)
        return 0;

    job->fd = -1;
    return close(fd) ? fail_errno("cannot close '%s'", job->path) : 0;
}

enum completion descriptor_complete(const struct job *job, struct io_request *request,
                                    int64_t result)
{
    if (result > 0) {
        request->done_bytes += (size_t)result;

        /* With O_DIRECT, the last page of a user's file is asked for whole. */
        const struct user_dataset *user = job->workload->user;
        if (user && request->offset + request->done_bytes == user->file_bytes)
            return COMPLETION_WHOLE;
        return request->done_bytes == request->bytes ? COMPLETION_WHOLE : COMPLETION_SHORT;
    }
    if (result == -EINTR || result == -EAGAIN)
        return COMPLETION_SHORT;

    /* A call that moves nothing gives no reason. */
    if (result == 0)
        errno = job->writing ? ENOSPC : ENODATA;
    else
        errno = (int)-result;
    return fail_errno("cannot %s '%s' at offset %" PRIu64, job->writing ? "write" : "read",
                      job->path, request->offset + request->done_bytes);
}

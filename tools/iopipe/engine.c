#include "engine.h"

#include "team/team.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

const char *const engine_names[ENGINES + 1] = {"posix", "hdf5", "aio", "uring",
                                               "mpiio", "null", NULL};
const struct engine *const engines[ENGINES] = {&engine_posix, &engine_hdf5,  &engine_aio,
                                               &engine_uring, &engine_mpiio, &engine_null};

unsigned engines_default(void)
{
    return 1U << ENGINE_POSIX | 1U << ENGINE_HDF5 | 1U << ENGINE_AIO |
           (team_size() > 1 ? 1U << ENGINE_MPIIO : 0);
}

int descriptor_open(struct job *job)
{
    job->fd = open(job->path,
                   O_CLOEXEC | (job->writing ? O_WRONLY : O_RDONLY) | (job->direct ? O_DIRECT : 0));
    return job->fd < 0 ? fail_errno("cannot open '%s'", job->path) : 0;
}

int descriptor_sync(struct job *job)
{
    return TEMP_FAILURE_RETRY(fdatasync(job->fd)) ? fail_errno("cannot sync '%s'", job->path) : 0;
}

int descriptor_close(struct job *job)
{
    int fd = job->fd;
    job->fd = -1;
    return fd >= 0 && close(fd) ? fail_errno("cannot close '%s'", job->path) : 0;
}

int request_complete(const struct job *job, struct request *request, int64_t result)
{
    if (result > 0)
        request->done += (size_t)result;
    if (result > 0 || result == -EINTR || result == -EAGAIN)
        return request->done == request->bytes;
    errno = result ? (int)-result : job->writing ? ENOSPC : ENODATA;
    return fail_errno("cannot %s '%s' at offset %" PRIu64, job->writing ? "write" : "read",
                      job->path, request->offset + request->done);
}

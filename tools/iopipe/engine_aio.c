/* Linux's native asynchronous I/O, through libaio. It is asynchronous only with O_DIRECT. */
#include "engine.h"

#include <libaio.h>
#include <string.h>

/* The kernel copies a control block when it takes it, so these are only staging. */
struct aio {
    io_context_t context;
    unsigned in_flight, waiting;
    struct request *queue[MAX_DEPTH]; /* those that the kernel has not taken yet */
    struct iocb blocks[MAX_DEPTH], *batch[MAX_DEPTH];
    struct io_event events[MAX_DEPTH];
};

static const char *obstacle(const struct job *job)
{
    io_context_t context = NULL;
    int result = io_setup((int)job->depth, &context);
    if (!result)
        result = io_destroy(context);
    return result ? text_format("the kernel refuses libaio at this depth (%s); see fs.aio-max-nr",
                                strerror(-result))
                  : NULL;
}

static int setup(struct job *job)
{
    struct aio *aio = job->state;
    errno = -io_setup((int)job->depth, &aio->context);
    return errno ? fail_errno("cannot set libaio up") : 0;
}

static void teardown(struct job *job)
{
    const struct aio *aio = job->state;
    if (aio->context && (errno = -io_destroy(aio->context)))
        (void)fail_errno("cannot shut libaio down");
}

/* Offers the queue to the kernel, which may take only a part of it. */
static int offer(struct job *job)
{
    struct aio *aio = job->state;
    while (aio->waiting) {
        unsigned count = (unsigned)min_u64(aio->waiting, job_batch(job));
        for (unsigned i = 0; i < count; i++) {
            struct request *request = aio->queue[i];
            aio->batch[i] = &aio->blocks[i];
            (job->writing ? io_prep_pwrite : io_prep_pread)(
                &aio->blocks[i], job->fd, request->buffer + request->done,
                request->bytes - request->done,
                (long long)request->offset + (long long)request->done);
            aio->blocks[i].data = request;
        }
        int taken = io_submit(aio->context, count, aio->batch);
        if (taken == -EINTR)
            continue;
        if ((taken == -EAGAIN || taken == 0) && aio->in_flight)
            return 0; /* reaping will make room */
        if (taken <= 0) {
            errno = taken ? -taken : EAGAIN;
            return fail_errno("cannot submit to '%s'", job->path);
        }
        aio->in_flight += (unsigned)taken;
        aio->waiting -= (unsigned)taken;
        memmove(aio->queue, aio->queue + taken, aio->waiting * sizeof(struct request *));
    }
    return 0;
}

static int submit(struct job *job, struct request **requests, unsigned count)
{
    struct aio *aio = job->state;
    for (unsigned i = 0; i < count; i++)
        aio->queue[aio->waiting++] = requests[i];
    return offer(job);
}

static int reap(struct job *job, struct request **done)
{
    struct aio *aio = job->state;
    int finished = 0, events = io_getevents(aio->context, 1, job->depth, aio->events, NULL);
    if (events < 0 && (errno = -events) != EINTR)
        return fail_errno("cannot wait for '%s'", job->path);
    for (int i = 0; i < events; i++) {
        struct request *request = aio->events[i].data;
        int whole = request_complete(job, request, (int64_t)aio->events[i].res);
        aio->in_flight--;
        if (whole < 0)
            return -1;
        if (whole)
            done[finished++] = request;
        else
            aio->queue[aio->waiting++] = request;
    }
    return offer(job) ? -1 : finished;
}

const struct engine engine_aio = {.row = "aio",
                                  .state_bytes = sizeof(struct aio),
                                  .obstacle = obstacle,
                                  .setup = setup,
                                  .teardown = teardown,
                                  .open = descriptor_open,
                                  .submit = submit,
                                  .reap = reap,
                                  .sync = descriptor_sync,
                                  .close = descriptor_close};

/* Linux's native asynchronous I/O, through libaio. It is asynchronous only with O_DIRECT. */
#include "iopipe/engines/internal.h"

#include <libaio.h>
#include <string.h>

struct aio {
    io_context_t context;
    unsigned in_flight;

    /* The requests that the kernel has not taken yet. */
    unsigned waiting;
    struct io_request *queue[MAX_DEPTH];

    /* The kernel copies a control block when it takes it, so these are only staging. */
    struct iocb blocks[MAX_DEPTH];
    struct iocb *batch[MAX_DEPTH];

    struct io_event events[MAX_DEPTH];
};

static const char *obstacle(const struct job *job)
{
    io_context_t context = NULL;
    int result = io_setup((int)job->depth, &context);
    if (result == 0)
        result = io_destroy(context);
    if (result == 0)
        return NULL;

    return text_format("the kernel refuses libaio at this depth (%s); see fs.aio-max-nr",
                       strerror(-result));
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
    if (!aio->context)
        return;

    errno = -io_destroy(aio->context);
    if (errno)
        (void)fail_errno("cannot shut libaio down");
}

static void prepare_block(const struct job *job, struct io_request *request, struct iocb *block)
{
    char *rest = request->buffer + request->done_bytes;
    size_t bytes = request->bytes - request->done_bytes;
    long long offset = (long long)request->offset + (long long)request->done_bytes;

    if (job->writing)
        io_prep_pwrite(block, job->fd, rest, bytes, offset);
    else
        io_prep_pread(block, job->fd, rest, bytes, offset);
    block->data = request;
}

/* Offers the queue to the kernel, which may take only a part of it. */
static int submit_queue(struct job *job)
{
    struct aio *aio = job->state;

    while (aio->waiting) {
        unsigned count = (unsigned)min_u64(aio->waiting, descriptor_batch_size(job));
        for (unsigned i = 0; i < count; i++) {
            aio->batch[i] = &aio->blocks[i];
            prepare_block(job, aio->queue[i], &aio->blocks[i]);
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
        memmove(aio->queue, aio->queue + taken, aio->waiting * sizeof(struct io_request *));
    }
    return 0;
}

static int submit(struct job *job, struct io_request **requests, unsigned count)
{
    struct aio *aio = job->state;

    for (unsigned i = 0; i < count; i++)
        aio->queue[aio->waiting++] = requests[i];
    return submit_queue(job);
}

static int reap(struct job *job, struct io_request **finished)
{
    struct aio *aio = job->state;

    int events = io_getevents(aio->context, 1, job->depth, aio->events, NULL);
    if (events < 0 && events != -EINTR) {
        errno = -events;
        return fail_errno("cannot wait for '%s'", job->path);
    }

    int count = 0;
    for (int i = 0; i < events; i++) {
        struct io_request *request = aio->events[i].data;
        enum completion completion = descriptor_complete(job, request, (int64_t)aio->events[i].res);
        aio->in_flight--;

        if (completion == COMPLETION_WHOLE)
            finished[count++] = request;
        else if (completion == COMPLETION_SHORT)
            aio->queue[aio->waiting++] = request;
        else
            return -1;
    }

    return submit_queue(job) ? -1 : count;
}

const struct engine engine_aio = {
    .row_name = "aio",
    .file_kind = FILE_RAW,
    .queued = true,
    .state_bytes = sizeof(struct aio),
    .obstacle = obstacle,
    .setup = setup,
    .teardown = teardown,
    .open = descriptor_open,
    .submit = submit,
    .reap = reap,
    .sync = descriptor_sync,
    .close = descriptor_close,
};

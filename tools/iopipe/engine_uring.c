/* io_uring, through liburing, with O_DIRECT. */
#include "engine.h"

#ifdef HAVE_LIBURING
#include <liburing.h>
#include <string.h>

struct uring {
    struct io_uring ring;
    bool ready;
    unsigned in_flight;
};

static const char *obstacle(const struct job *job)
{
    struct io_uring ring;
    int result = io_uring_queue_init(job->depth, &ring, 0);
    if (result)
        return text_format("the kernel refuses io_uring (%s); use --engine aio", strerror(-result));
    io_uring_queue_exit(&ring);
    return NULL;
}

static int setup(struct job *job)
{
    struct uring *uring = job->state;
    errno = -io_uring_queue_init(job->depth, &uring->ring, 0);
    uring->ready = !errno;
    return uring->ready ? 0 : fail_errno("cannot set io_uring up");
}

static void teardown(struct job *job)
{
    struct uring *uring = job->state;
    struct io_uring_cqe *last;
    if (!uring->ready)
        return;
    /* After a failure, the kernel may still be filling buffers that are about to be freed. */
    unsigned started = uring->in_flight - io_uring_sq_ready(&uring->ring);
    if (started)
        (void)io_uring_wait_cqe_nr(&uring->ring, &last, started);
    io_uring_queue_exit(&uring->ring);
}

/* The last batch is left for the call that waits. */
static int submit(struct job *job, struct request **requests, unsigned count)
{
    struct uring *uring = job->state;
    for (unsigned i = 0; i < count; i++) {
        struct request *request = requests[i];
        struct io_uring_sqe *entry = io_uring_get_sqe(&uring->ring);
        if (!entry)
            return fail("io_uring's submission queue is full");
        io_uring_prep_rw(job->writing ? IORING_OP_WRITE : IORING_OP_READ, entry, job->fd,
                         request->buffer + request->done,
                         (unsigned)min_u64(GIB, request->bytes - request->done),
                         request->offset + request->done);
        io_uring_sqe_set_data(entry, request);
        uring->in_flight++;
        /* What the kernel does not take now stays queued for the call that waits, which reports any
         * failure.
         */
        if (i + 1 < count && (i + 1) % job_batch(job) == 0)
            (void)io_uring_submit(&uring->ring);
    }
    return 0;
}

static int reap(struct job *job, struct request **done)
{
    struct uring *uring = job->state;
    struct io_uring_cqe *completion;
    int finished = 0, result = io_uring_submit_and_wait(&uring->ring, 1);
    if (result < 0 && (errno = -result) != EINTR && errno != EAGAIN && errno != EBUSY)
        return fail_errno("cannot submit to '%s'", job->path);
    while (!io_uring_peek_cqe(&uring->ring, &completion)) {
        struct request *request = io_uring_cqe_get_data(completion);
        int whole = request_complete(job, request, completion->res);
        io_uring_cqe_seen(&uring->ring, completion);
        uring->in_flight--;
        if (whole < 0 || (!whole && submit(job, &request, 1)))
            return -1;
        if (whole)
            done[finished++] = request;
    }
    return finished;
}

const struct engine engine_uring = {.row = "uring",
                                    .state_bytes = sizeof(struct uring),
                                    .obstacle = obstacle,
                                    .setup = setup,
                                    .teardown = teardown,
                                    .open = descriptor_open,
                                    .submit = submit,
                                    .reap = reap,
                                    .sync = descriptor_sync,
                                    .close = descriptor_close};
#else
static const char *obstacle(const struct job *job)
{
    (void)job;
    return "this build has no liburing; install liburing-dev and configure again";
}

const struct engine engine_uring = {.row = "uring", .obstacle = obstacle};
#endif

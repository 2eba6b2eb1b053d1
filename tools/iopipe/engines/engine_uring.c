/* io_uring, through liburing, with O_DIRECT. */
#include "iopipe/engines/internal.h"

#ifdef HAVE_LIBURING
#include <liburing.h>
#include <string.h>

/* An entry counts its bytes in 32 bits. A larger request completes short, and goes on. */
#define MAX_ENTRY_BYTES GIB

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
    if (errno)
        return fail_errno("cannot set io_uring up");

    uring->ready = true;
    return 0;
}

static void teardown(struct job *job)
{
    struct uring *uring = job->state;
    if (!uring->ready)
        return;

    /* After a failure, the kernel may still be filling buffers that are about to be freed. */
    unsigned started = uring->in_flight - io_uring_sq_ready(&uring->ring);
    struct io_uring_cqe *last;
    if (started)
        (void)io_uring_wait_cqe_nr(&uring->ring, &last, started);

    io_uring_queue_exit(&uring->ring);
}

static int submit(struct job *job, struct io_request **requests, unsigned count)
{
    struct uring *uring = job->state;

    for (unsigned i = 0; i < count; i++) {
        struct io_uring_sqe *entry = io_uring_get_sqe(&uring->ring);
        if (!entry)
            return fail("io_uring's submission queue is full");

        struct io_request *request = requests[i];
        size_t done = request->done_bytes;
        unsigned bytes = (unsigned)min_u64(MAX_ENTRY_BYTES, request->bytes - done);
        io_uring_prep_rw(job->writing ? IORING_OP_WRITE : IORING_OP_READ, entry, job->fd,
                         request->buffer + done, bytes, request->offset + done);
        io_uring_sqe_set_data(entry, request);
        uring->in_flight++;

        /* The last batch, and whatever the kernel does not take here, stays queued for the call
         * that waits, which reports any failure. */
        if (i + 1 < count && (i + 1) % descriptor_batch_size(job) == 0)
            (void)io_uring_submit(&uring->ring);
    }
    return 0;
}

static int reap(struct job *job, struct io_request **finished)
{
    struct uring *uring = job->state;

    int result = io_uring_submit_and_wait(&uring->ring, 1);
    if (result < 0 && result != -EINTR && result != -EAGAIN && result != -EBUSY) {
        errno = -result;
        return fail_errno("cannot submit to '%s'", job->path);
    }

    int count = 0;
    struct io_uring_cqe *entry;
    while (io_uring_peek_cqe(&uring->ring, &entry) == 0) {
        struct io_request *request = io_uring_cqe_get_data(entry);
        enum completion completion = descriptor_complete(job, request, entry->res);
        io_uring_cqe_seen(&uring->ring, entry);
        uring->in_flight--;

        if (completion == COMPLETION_WHOLE)
            finished[count++] = request;
        else if (completion == COMPLETION_FAILED || submit(job, &request, 1))
            return -1;
    }
    return count;
}

const struct engine engine_uring = {
    .row_name = "uring",
    .file_kind = FILE_RAW,
    .queued = true,
    .state_bytes = sizeof(struct uring),
    .obstacle = obstacle,
    .setup = setup,
    .teardown = teardown,
    .open = descriptor_open,
    .submit = submit,
    .reap = reap,
    .sync = descriptor_sync,
    .close = descriptor_close,
};

#else

static const char *obstacle(const struct job *job)
{
    (void)job;
    return "this build has no liburing; install liburing-dev and configure again";
}

const struct engine engine_uring = {
    .row_name = "uring",
    .file_kind = FILE_RAW,
    .queued = true,
    .obstacle = obstacle,
};

#endif

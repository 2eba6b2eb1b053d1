#include "h5boost/preload/chunks/internal.h"

#include "base/memory.h"
#include "base/system.h"
#include "chunkio/pool.h"
#include "gauge/gauge.h"
#include "h5boost/preload/process/process.h"

#include <sys/resource.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Joined chunks are copied apart, which is free while they stay in a core's cache. */
#define QUICK_JOINED_BYTES (128 * KIB)
#define SLOW_JOINED_BYTES MIB

/* A request has waited if its thread slept in it, and it took this long. That counts for two that
 * have not. */
#define LEAST_WAIT_NS 200000
#define WAIT_SCORE 2
#define SLOW_SCORE 4
#define MOST_SCORE 32

#define QUEUED_PER_THREAD 2

static void help_request(struct pool_work *work, struct coder *coder);

static struct {
    TAILQ_HEAD(, requested_chunk) queue;
    size_t queued;
    pthread_cond_t ended;

    struct pool_work work;
    unsigned calls, helpers; /* for help: those yet to be answered, and those that have been */

    uint64_t score;
    unsigned waiting_threads; /* 0 while the storage is quick */
} requests = {
    .queue = TAILQ_HEAD_INITIALIZER(requests.queue),
    .ended = PTHREAD_COND_INITIALIZER,
    .work.help = help_request,
};

void identity_hash(struct chunk_identity *identity, const uint8_t *stored)
{
    XXH128_hash_t hash = XXH3_128bits(stored, identity->stored_bytes);

    identity->hash[0] = hash.low64;
    identity->hash[1] = hash.high64;
}

size_t requests_depth(void)
{
    return QUEUED_PER_THREAD * (size_t)(settings_threads() + requests.waiting_threads);
}

uint64_t requests_joined_bytes(void)
{
    return requests.score >= SLOW_SCORE ? SLOW_JOINED_BYTES : QUICK_JOINED_BYTES;
}

static long sleeps_so_far(void)
{
    struct rusage usage;

    return getrusage(RUSAGE_THREAD, &usage) ? 0 : usage.ru_nvcsw;
}

/* With no lock. Gives whether it had to wait. After a failure, HDF5 is to say what is wrong. */
static bool read_chain(struct requested_chunk *first)
{
    size_t bytes = 0;
    for (const struct requested_chunk *chunk = first; chunk; chunk = chunk->neighbour)
        bytes += chunk->identity.stored_bytes;

    uint8_t *joined = first->neighbour ? malloc(bytes) : first->stored;
    long sleeps = sleeps_so_far();
    uint64_t tic = gauge_tic();
    bool has_arrived =
        joined && system_read(first->descriptor, joined, bytes, first->offset) == (ssize_t)bytes;
    bool has_waited = gauge_toc(tic) >= LEAST_WAIT_NS && sleeps_so_far() > sleeps;

    for (struct requested_chunk *chunk = first; chunk && has_arrived; chunk = chunk->neighbour) {
        if (first->neighbour)
            memcpy(chunk->stored, joined + (chunk->offset - first->offset),
                   chunk->identity.stored_bytes);
        identity_hash(&chunk->identity, chunk->stored);
        chunk->has_arrived = true;
    }

    if (first->neighbour)
        free(joined);
    return has_waited;
}

static void call_for_help(void)
{
    unsigned most = settings_threads() - 1 + requests.waiting_threads;

    while (requests.calls < requests.queued && requests.calls + requests.helpers < most &&
           pool_call(&requests.work, most))
        requests.calls++;
}

static void note_wait(bool has_waited)
{
    requests.score = has_waited ? min_u64(requests.score + WAIT_SCORE, MOST_SCORE)
                                : requests.score - (requests.score > 0);

    if (requests.score < SLOW_SCORE)
        requests.waiting_threads = 0;
    else if (requests.waiting_threads == 0)
        requests.waiting_threads = settings_waiting_threads();
}

static void unqueue(struct requested_chunk *request)
{
    TAILQ_REMOVE(&requests.queue, request, link);
    requests.queued--;
}

static void run_unlocked(struct requested_chunk *request)
{
    unqueue(request);
    request->state = REQUEST_IS_RUNNING;
    lock_release();
    bool has_waited = read_chain(request);
    lock_take();

    note_wait(has_waited);
    request->state = REQUEST_IS_OVER;
    pthread_cond_broadcast(&requests.ended);
}

/* Only one for each call, so that calls to decode have their turn. */
static void help_request(struct pool_work *work, struct coder *coder)
{
    (void)work, (void)coder;

    lock_take();
    requests.calls--;
    requests.helpers++;
    if (requests.queued > 0 && !pool_is_stopping())
        run_unlocked(TAILQ_FIRST(&requests.queue));
    requests.helpers--;
    call_for_help();
    lock_release();
}

void requests_queue(struct requested_chunk *request)
{
    request->state = REQUEST_IS_QUEUED;
    TAILQ_INSERT_TAIL(&requests.queue, request, link);
    requests.queued++;

    /* The first is about to be awaited. */
    if (requests.queued > 1)
        call_for_help();
}

void requests_await(struct requested_chunk *request, struct recipient *recipient)
{
    while (request->state != REQUEST_IS_OVER) {
        if (request->state == REQUEST_IS_RUNNING && decoders_help_once(recipient))
            continue;

        uint64_t tic = gauge_tic();
        if (request->state == REQUEST_IS_QUEUED)
            run_unlocked(request);
        else
            lock_wait(&requests.ended);
        recipient->requesting_ns += gauge_toc(tic);
    }
}

void requests_withdraw(struct requested_chunk *request)
{
    if (request->state == REQUEST_IS_QUEUED)
        unqueue(request);
    while (request->state == REQUEST_IS_RUNNING)
        lock_wait(&requests.ended);
}

/* They are of reads on the program's other threads, which the child does not have. */
void requests_start_anew(void)
{
    TAILQ_INIT(&requests.queue);
    requests.queued = 0;
    requests.ended = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
}

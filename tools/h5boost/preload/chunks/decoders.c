#include "h5boost/preload/chunks/internal.h"

#include "base/memory.h"
#include "base/resource_limits.h"
#include "codec/coder.h"
#include "gauge/gauge.h"
#include "h5boost/preload/process/process.h"

#include <signal.h>

/* Small chunks are queued until a thread has this much to do. */
#define LEAST_BYTES_PER_THREAD (256 * KIB)

#define LEAST_POPULATED_BYTES (64 * KIB)
#define MOST_SPARE_CHUNK_BYTES (16 * MIB) /* a coder's buffers for larger ones are not kept */

/* A read's claim on a chunk that is not yet decoded. */
struct claim {
    struct claim *next;
    struct recipient *recipient;
    uint64_t number;
};

static struct {
    struct cache_list wanted, ahead, decoding;

    unsigned threads; /* ours, so one fewer than --threads at most */
    unsigned sleeping;
    unsigned forks;               /* that are waiting for them to end */
    pthread_t ended[MAX_THREADS]; /* for those to join */
    unsigned ended_count;
    pthread_cond_t work_came, work_ended;

    struct coder spare_coder; /* for a reading thread */
} pool = {
    .wanted = EMPTY_CACHE_LIST(pool.wanted),
    .ahead = EMPTY_CACHE_LIST(pool.ahead),
    .decoding = EMPTY_CACHE_LIST(pool.decoding),
    .work_came = PTHREAD_COND_INITIALIZER,
    .work_ended = PTHREAD_COND_INITIALIZER,
};

void decoders_queue(struct cached_chunk *chunk)
{
    chunk_move(chunk, &pool.ahead);
}

int decoders_want(struct cached_chunk *chunk, struct recipient *recipient, uint64_t number)
{
    struct claim *claim = memory_new(1, sizeof *claim);
    if (!claim)
        return -1;

    *claim = (struct claim){.next = chunk->claims, .recipient = recipient, .number = number};
    chunk->claims = claim;
    recipient->waiting_claims++;

    if (chunk->list == &pool.ahead)
        chunk_move(chunk, &pool.wanted);
    return 0;
}

/* NULL if nothing is queued. */
static struct cached_chunk *take_next(void)
{
    const struct cache_list *queue = pool.wanted.count > 0 ? &pool.wanted : &pool.ahead;
    struct cached_chunk *chunk = TAILQ_FIRST(&queue->chunks);
    if (!chunk)
        return NULL;

    chunk_move(chunk, &pool.decoding);
    return chunk;
}

static bool decode_unlocked(struct coder *coder, const struct cached_chunk *chunk)
{
    const struct chunk_identity *identity = &chunk->identity;
    struct span stored = {chunk->stored, identity->stored_bytes};
    lock_release();

    if (chunk->plain_is_untouched && identity->plain_bytes >= LEAST_POPULATED_BYTES)
        memory_populate(chunk->plain, identity->plain_bytes);
    int result = coder_decode_into(coder, identity->filters, identity->skipped, stored,
                                   chunk->plain, identity->plain_bytes);

    /* HDF5 will say what is wrong, if a read wants the chunk. */
    if (result)
        free(error_hand_over().message);
    if (identity->plain_bytes > MOST_SPARE_CHUNK_BYTES)
        coder_free(coder);

    lock_take();
    return result == 0;
}

static void copy_unlocked(struct cached_chunk *chunk, const struct claim *claims)
{
    chunk->pins++;
    lock_release();
    for (const struct claim *claim = claims; claim; claim = claim->next)
        claim->recipient->take(claim->recipient, claim->number, chunk->plain);
    lock_take();

    /* It has had a pin ever since it was decoded, so it cannot have been lent. */
    (void)cache_unpin(chunk, (struct span){0});
}

static void end_claims(struct claim *claims, bool have_failed)
{
    while (claims) {
        struct claim *claim = claims;
        claims = claim->next;

        claim->recipient->waiting_claims--;
        claim->recipient->has_failed |= have_failed;
        free(claim);
    }
}

static void work_on(struct coder *coder, struct cached_chunk *chunk)
{
    bool is_decoded = decode_unlocked(coder, chunk);
    struct claim *claims = chunk->claims;
    chunk->claims = NULL;

    count(COUNT_DECODED, is_decoded);
    if (is_decoded)
        cache_keep(chunk);
    else
        cache_remove(chunk);
    if (is_decoded && claims)
        copy_unlocked(chunk, claims);

    end_claims(claims, !is_decoded);
    pthread_cond_broadcast(&pool.work_ended);
}

/* False when the thread is to end. */
static bool wait_for_work(void)
{
    bool has_time = true;

    while (pool.forks == 0 && has_time && pool.wanted.count + pool.ahead.count == 0) {
        pool.sleeping++;
        has_time = lock_wait_briefly(&pool.work_came);
        pool.sleeping--;
    }
    return pool.forks == 0 && pool.wanted.count + pool.ahead.count > 0;
}

static void *run_thread(void *unused)
{
    struct coder coder = {0};

    lock_take();
    while (wait_for_work())
        work_on(&coder, take_next());

    coder_free(&coder);
    if (pool.forks > 0)
        pool.ended[pool.ended_count++] = pthread_self();
    else
        (void)pthread_detach(pthread_self());

    pool.threads--;
    pthread_cond_broadcast(&pool.work_ended);
    lock_release();
    return unused;
}

/* The program's signals are for its own threads. Those of a fault cannot be blocked. */
static bool start_thread(void)
{
    sigset_t blocked, callers;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    if (pthread_sigmask(SIG_SETMASK, &blocked, &callers))
        return false;

    pthread_t thread;
    bool has_started = pthread_create(&thread, NULL, run_thread, NULL) == 0;

    (void)pthread_sigmask(SIG_SETMASK, &callers, NULL);
    return has_started;
}

/* Sets one more thread to work, if enough is queued. */
static void share_work(void)
{
    if (pool.wanted.plain_bytes + pool.ahead.plain_bytes < LEAST_SHARED_BYTES || pool.forks > 0)
        return;

    if (pool.sleeping > 0)
        pthread_cond_signal(&pool.work_came);
    else if (pool.threads + 1 < settings_threads() && start_thread())
        count_threads(++pool.threads + 1);
}

/* Decodes one chunk, or else waits until another thread has. */
static void help(struct recipient *recipient)
{
    uint64_t tic = gauge_tic();
    struct cached_chunk *chunk = take_next();

    if (chunk) {
        struct coder coder = pool.spare_coder;
        pool.spare_coder = (struct coder){0};

        share_work();
        work_on(&coder, chunk);
        coder_free(&pool.spare_coder);
        pool.spare_coder = coder;
    } else {
        lock_wait(&pool.work_ended);
    }
    recipient->decoding_ns += gauge_toc(tic);
}

static bool is_behind(void)
{
    uint64_t others = settings_threads() - 1;

    if (cache_undecoded_bytes() > cache_limit_bytes() / 2)
        return true;
    return pool.wanted.count > CHUNKS_PER_THREAD * others &&
           pool.wanted.plain_bytes > LEAST_BYTES_PER_THREAD * others;
}

void decoders_catch_up(struct recipient *recipient)
{
    share_work();
    while (is_behind())
        help(recipient);
}

void decoders_finish(struct recipient *recipient)
{
    if (recipient->waiting_claims == 0)
        share_work();
    while (recipient->waiting_claims > 0)
        help(recipient);
}

void decoders_stop(void)
{
    pool.forks++;
    pthread_cond_broadcast(&pool.work_came);
    while (pool.threads > 0)
        lock_wait(&pool.work_ended);

    while (pool.ended_count > 0)
        (void)pthread_join(pool.ended[--pool.ended_count], NULL);
}

void decoders_resume(void)
{
    pool.forks--;
}

/* Their claims are of reads on the program's other threads, which the child does not have. */
static void remove_all(struct cache_list *list)
{
    while (list->count > 0)
        cache_remove(
            TAILQ_FIRST(&list->chunks)); /* NOLINT(*Malloc): it takes the chunk off the list */
}

void decoders_start_anew(void)
{
    remove_all(&pool.wanted);
    remove_all(&pool.ahead);
    remove_all(&pool.decoding);
    cache_drop_pins();

    pool.forks = 0;
    pool.work_ended = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
}

#include "h5boost/preload/chunks/internal.h"

#include "base/memory.h"
#include "chunkio/pool.h"
#include "gauge/gauge.h"
#include "h5boost/preload/process/process.h"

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

static void help_decode(struct pool_work *work, struct coder *coder);

static struct {
    struct cache_list wanted, ahead, decoding;

    struct pool_work work;
    unsigned helpers; /* that have been called, so one fewer than --threads at most */
    pthread_cond_t work_ended;

    struct coder spare_coder; /* for a reading thread */
} queues = {
    .wanted = EMPTY_CACHE_LIST(queues.wanted),
    .ahead = EMPTY_CACHE_LIST(queues.ahead),
    .decoding = EMPTY_CACHE_LIST(queues.decoding),
    .work.help = help_decode,
    .work_ended = PTHREAD_COND_INITIALIZER,
};

void decoders_queue(struct cached_chunk *chunk)
{
    chunk_move(chunk, &queues.ahead);
}

int decoders_want(struct cached_chunk *chunk, struct recipient *recipient, uint64_t number)
{
    struct claim *claim = memory_new(1, sizeof *claim);
    if (!claim)
        return -1;

    *claim = (struct claim){.next = chunk->claims, .recipient = recipient, .number = number};
    chunk->claims = claim;
    recipient->waiting_claims++;

    if (chunk->list == &queues.ahead)
        chunk_move(chunk, &queues.wanted);
    return 0;
}

/* NULL if nothing is queued. */
static struct cached_chunk *take_next(void)
{
    const struct cache_list *queue = queues.wanted.count > 0 ? &queues.wanted : &queues.ahead;
    struct cached_chunk *chunk = TAILQ_FIRST(&queue->chunks);
    if (!chunk)
        return NULL;

    chunk_move(chunk, &queues.decoding);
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
    pthread_cond_broadcast(&queues.work_ended);
}

static void help_decode(struct pool_work *work, struct coder *coder)
{
    (void)work;

    lock_take();
    while (!pool_is_stopping() && queues.wanted.count + queues.ahead.count > 0)
        work_on(coder, take_next());
    queues.helpers--;
    lock_release();
}

/* Sets one more thread to work, if enough is queued. */
static void share_work(void)
{
    if (queues.wanted.plain_bytes + queues.ahead.plain_bytes < LEAST_SHARED_BYTES)
        return;

    unsigned most = settings_threads() - 1;
    if (queues.helpers < most && pool_call(&queues.work, most))
        count_threads(++queues.helpers + 1);
}

/* Decodes one chunk, or else waits until another thread has. */
static void help(struct recipient *recipient)
{
    uint64_t tic = gauge_tic();
    struct cached_chunk *chunk = take_next();

    if (chunk) {
        struct coder coder = queues.spare_coder;
        queues.spare_coder = (struct coder){0};

        share_work();
        work_on(&coder, chunk);
        coder_free(&queues.spare_coder);
        queues.spare_coder = coder;
    } else {
        lock_wait(&queues.work_ended);
    }
    recipient->decoding_ns += gauge_toc(tic);
}

bool decoders_help_once(struct recipient *recipient)
{
    bool has_work = queues.wanted.count + queues.ahead.count > 0;

    if (has_work)
        help(recipient);
    return has_work;
}

static bool is_behind(void)
{
    uint64_t others = settings_threads() - 1;

    if (cache_undecoded_bytes() > cache_limit_bytes() / 2)
        return true;
    return queues.wanted.count > CHUNKS_PER_THREAD * others &&
           queues.wanted.plain_bytes > LEAST_BYTES_PER_THREAD * others;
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

/* Their claims are of reads on the program's other threads, which the child does not have. */
static void remove_all(struct cache_list *list)
{
    while (list->count > 0)
        cache_remove(
            TAILQ_FIRST(&list->chunks)); /* NOLINT(*Malloc): it takes the chunk off the list */
}

void decoders_start_anew(void)
{
    remove_all(&queues.wanted);
    remove_all(&queues.ahead);
    remove_all(&queues.decoding);
    cache_drop_pins();

    queues.work_ended = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
}

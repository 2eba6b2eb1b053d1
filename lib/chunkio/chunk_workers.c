#include "chunkio/chunk_workers.h"

#include "base/memory.h"
#include "chunkio/pool.h"

#include <stdatomic.h>
#include <string.h>

#define CHUNKS_PER_ROUND 65536 /* of a list that is made as it is decoded */
#define CACHE_LINE_BYTES 64

/* The effort is tried on pieces of this size: so many bytes at first, and then this share. */
#define TRIED_PIECE_BYTES (256 * KIB)
#define FIRST_TRIED_BYTES MIB
#define TRIED_DIVISOR 128
#define MOST_TRIED_PIECES 256

struct chunk_worker {
    struct buffer fetched;
    uint64_t total;
    char apart_from_the_next[CACHE_LINE_BYTES];
};

struct encoded_task {
    struct buffer chunks;
    size_t ends[MOST_CHUNKS_PER_TASK];
    uint32_t skipped[MOST_CHUNKS_PER_TASK];
};

struct chunk_job {
    struct chunk_workers *workers;
    const struct store *store;
    const uint64_t *numbers;
    size_t count, per_task;
    atomic_uint_fast64_t untold_bytes;

    chunk_taker take;
    void *context;
    const uint8_t *plain;
};

/* The chunks of one task. */
struct task_chunks {
    size_t first, count;
    const uint64_t *numbers;
};

int chunk_workers_make(struct chunk_workers *workers, unsigned threads, uint64_t task_bytes,
                       progress_listener listener)
{
    *workers = (struct chunk_workers){
        .threads = threads,
        .task_bytes = task_bytes,
        .listener = listener,
        .members = memory_new(threads, sizeof *workers->members),
        .slots = memory_new((size_t)SLOTS_PER_THREAD * threads, sizeof *workers->slots),
    };
    return workers->members && workers->slots ? 0 : -1;
}

static struct task_chunks chunks_of(const struct chunk_job *job, const struct task *task)
{
    size_t first = task->number * job->per_task;

    return (struct task_chunks){first, min_u64(job->per_task, job->count - first),
                                job->numbers + first};
}

static void tell_progress(struct chunk_job *job, unsigned thread, size_t chunks)
{
    job->untold_bytes += chunks * job->store->grid.chunk_bytes;
    if (thread == 0 && job->workers->listener)
        job->workers->listener(atomic_exchange(&job->untold_bytes, 0));
}

static int run_job(struct chunk_job *job, int (*work)(void *, const struct task *),
                   int (*commit)(void *, const struct task *))
{
    uint64_t fitting = job->workers->task_bytes / job->store->grid.chunk_bytes;
    job->per_task = max_u64(1, min_u64(fitting, MOST_CHUNKS_PER_TASK));

    struct job tasks = {.tasks = ceil_div(job->count, job->per_task),
                        .context = job,
                        .work = work,
                        .commit = commit,
                        .aside = job->workers->aside};
    job->workers->aside.run = NULL;
    int result = job_run(&tasks, job->workers->threads, &job->workers->coder);

    tell_progress(job, 0, 0);
    return result;
}

static int decode_task(void *context, const struct task *task)
{
    struct chunk_job *job = context;
    struct chunk_worker *member = &job->workers->members[task->thread];
    struct task_chunks chunks = chunks_of(job, task);

    size_t ends[MOST_CHUNKS_PER_TASK];
    uint32_t skipped[MOST_CHUNKS_PER_TASK];
    struct chunk_bundle bundle = {chunks.numbers, chunks.count, member->fetched, ends, skipped};
    int result = store_fetch(job->store, &bundle);
    member->fetched = bundle.bytes;
    if (result)
        return -1;

    struct decoded_chunk chunk;
    for (size_t i = 0; i < chunks.count; i++) {
        struct span data = bundle_chunk(&bundle, i);

        chunk.number = chunks.numbers[i];
        if (store_decode(job->store, task->coder, chunk.number, skipped[i], &data) ||
            coder_pad(task->coder, job->store->grid.chunk_bytes, &data))
            return -1;

        chunk.elements = data.bytes;
        grid_box(&job->store->grid, chunk.number, &chunk.box);
        member->total += job->take(job->context, &chunk);
    }

    tell_progress(job, task->thread, chunks.count);
    return 0;
}

int chunk_workers_decode(struct chunk_workers *workers, const struct store *store,
                         const uint64_t *numbers, size_t count, chunk_taker take, void *context,
                         uint64_t *total)
{
    struct chunk_job job = {.workers = workers,
                            .store = store,
                            .numbers = numbers,
                            .count = count,
                            .take = take,
                            .context = context};
    int result = run_job(&job, decode_task, NULL);

    for (unsigned i = 0; i < workers->threads; i++) {
        *total += workers->members[i].total;
        workers->members[i].total = 0;
    }
    return result;
}

int chunk_workers_decode_all(struct chunk_workers *workers, const struct store *store,
                             chunk_taker take, void *context, uint64_t *total)
{
    uint64_t *numbers = memory_new(min_u64(store->chunks.count, CHUNKS_PER_ROUND), sizeof *numbers);
    int result = numbers ? 0 : -1;

    for (uint64_t next = chunk_set_next(&store->chunks, 0); next != NO_CHUNK && result == 0;) {
        size_t count = 0;
        for (; next != NO_CHUNK && count < CHUNKS_PER_ROUND; count++) {
            numbers[count] = next;
            next = chunk_set_next(&store->chunks, next + 1);
        }
        result = chunk_workers_decode(workers, store, numbers, count, take, context, total);
    }

    free(numbers);
    return result;
}

static uint64_t scatter(void *pieces, const struct decoded_chunk *chunk)
{
    uint64_t at[MAX_RANK];

    grid_place(&((const struct pieces *)pieces)->grid->counts, chunk->number, at);
    (void)piece_scatter(pieces, at, chunk->elements);
    return 0;
}

int chunk_workers_read(struct chunk_workers *workers, const struct store *store,
                       const struct selection *selection, void *buffer)
{
    struct pieces pieces;
    uint64_t *numbers = NULL;
    size_t count = 0, capacity = 0;
    uint64_t at[MAX_RANK], no_total = 0;

    int result = pieces_make(&pieces, &store->grid, selection);
    if (result == 0) {
        pieces_aim(&pieces, buffer, store->grid.layout.element_bytes, NULL);
        pieces_first(&pieces, at);
    }

    for (bool has_more = true; has_more && result == 0;) {
        uint64_t number = grid_number(&store->grid.counts, at);
        if (chunk_set_has(&store->chunks, number))
            result = ARRAY_APPEND(numbers, count, capacity, number);
        else
            piece_fill(&pieces, at, store->fill);

        has_more = pieces_next(&pieces, at);
        if (result == 0 && count > 0 && (!has_more || count == CHUNKS_PER_ROUND)) {
            result =
                chunk_workers_decode(workers, store, numbers, count, scatter, &pieces, &no_total);
            count = 0;
        }
    }

    free(numbers);
    pieces_free(&pieces);
    return result;
}

static struct span plain_chunk(const struct chunk_job *job, size_t index)
{
    size_t chunk_bytes = job->store->grid.chunk_bytes;

    return (struct span){job->plain + index * chunk_bytes, chunk_bytes};
}

struct effort_search {
    const struct chunk_job *job;
    size_t pieces, piece_bytes;
    struct effort_trial *trials; /* one for each piece */
};

/* Each piece is from some place in its own share of the chunks. */
static int try_piece(void *context, const struct task *task)
{
    const struct effort_search *search = context;
    const struct chunk_job *job = search->job;
    size_t per_chunk = job->store->grid.chunk_bytes / search->piece_bytes;
    size_t share = job->count * per_chunk / search->pieces;
    size_t index = task->number * share + mix64(task->number + job->numbers[0]) % share;

    struct span piece = {plain_chunk(job, index / per_chunk).bytes, search->piece_bytes};
    piece.bytes += index % per_chunk * piece.size;
    return effort_trial_add(&search->trials[task->number], task->coder, store_filters(job->store),
                            piece);
}

/* The latest choice stands while too little has been encoded to pay for another trial. */
static int choose_effort(const struct chunk_job *job)
{
    struct chunk_workers *workers = job->workers;
    const struct grid *grid = &job->store->grid;
    if (!coder_has_efforts(store_filters(job->store)) ||
        capped_product(job->store->chunks.count, grid->chunk_bytes) < LEAST_BYTES_FOR_EFFORTS)
        return 0;

    size_t elements = grid->chunk_bytes / grid->layout.element_bytes;
    size_t per_chunk = min_u64(elements, ceil_div(grid->chunk_bytes, 2 * TRIED_PIECE_BYTES));
    struct effort_search search = {job, .piece_bytes =
                                            elements / per_chunk * grid->layout.element_bytes};

    workers->encoded_bytes += job->count * grid->chunk_bytes;
    uint64_t allowed_bytes = max_u64(FIRST_TRIED_BYTES, workers->encoded_bytes / TRIED_DIVISOR);
    if (allowed_bytes < workers->tried_bytes + FIRST_TRIED_BYTES)
        return 0;

    search.pieces = ceil_div(allowed_bytes - workers->tried_bytes, search.piece_bytes);
    search.pieces = min_u64(search.pieces, min_u64(job->count * per_chunk, MOST_TRIED_PIECES));
    search.trials = memory_new(search.pieces, sizeof *search.trials);
    workers->tried_bytes = allowed_bytes;
    if (!search.trials)
        return -1;

    struct job trying = {.tasks = search.pieces, .context = &search, .work = try_piece};
    int result = job_run(&trying, workers->threads, &workers->coder);

    struct effort_trial all = {0};
    for (size_t i = 0; i < search.pieces; i++)
        for (size_t effort = 0; effort < EFFORTS; effort++)
            all.bytes[effort] += search.trials[i].bytes[effort];
    workers->effort = effort_trial_choice(&all);
    free(search.trials);
    return result;
}

static int encode_task(void *context, const struct task *task)
{
    struct chunk_job *job = context;
    const struct filters *filters = store_filters(job->store);
    struct encoded_task *encoded = &job->workers->slots[task->slot];
    struct task_chunks chunks = chunks_of(job, task);

    encoded->chunks.size = 0;
    task->coder->effort = job->workers->effort;
    for (size_t i = 0; i < chunks.count; i++) {
        struct span data = plain_chunk(job, chunks.first + i);
        encoded->skipped[i] = 0;
        encoded->ends[i] = (i + 1) * data.size;
        if (filters->count == 0)
            continue;

        if (!store_skips_filters(job->store, chunks.numbers[i]) &&
            coder_encode(task->coder, filters, &data, &encoded->skipped[i]))
            return -1;

        uint8_t *kept = buffer_extend(&encoded->chunks, data.size);
        if (!kept)
            return -1;
        memcpy(kept, data.bytes, data.size);
        encoded->ends[i] = encoded->chunks.size;
    }

    tell_progress(job, task->thread, chunks.count);
    return 0;
}

static int put_task(void *context, const struct task *task)
{
    const struct chunk_job *job = context;
    struct encoded_task *encoded = &job->workers->slots[task->slot];
    struct task_chunks chunks = chunks_of(job, task);
    struct chunk_bundle bundle = {chunks.numbers, chunks.count, encoded->chunks, encoded->ends,
                                  encoded->skipped};

    if (store_filters(job->store)->count == 0)
        bundle.bytes.bytes = (uint8_t *)plain_chunk(job, chunks.first).bytes;
    return store_put(job->store, &bundle);
}

int chunk_workers_encode(struct chunk_workers *workers, const struct store *store,
                         const uint64_t *numbers, size_t count, const uint8_t *plain)
{
    struct chunk_job job = {
        .workers = workers, .store = store, .numbers = numbers, .count = count, .plain = plain};

    return count > 0 && choose_effort(&job) ? -1 : run_job(&job, encode_task, put_task);
}

void chunk_workers_free(struct chunk_workers *workers)
{
    for (size_t i = 0; workers->members && i < workers->threads; i++)
        buffer_free(&workers->members[i].fetched);
    for (size_t i = 0; workers->slots && i < (size_t)SLOTS_PER_THREAD * workers->threads; i++)
        buffer_free(&workers->slots[i].chunks);

    coder_free(&workers->coder);
    pool_rest();
    free(workers->members);
    free(workers->slots);
    *workers = (struct chunk_workers){0};
}

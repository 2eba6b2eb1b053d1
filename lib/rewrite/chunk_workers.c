#include "rewrite/chunk_workers.h"

#include "base/memory.h"
#include "base/workers.h"

#include <stdatomic.h>
#include <string.h>

#define CHUNKS_PER_ROUND 65536 /* of chunk_workers_decode_all */
#define CACHE_LINE_BYTES 64

struct chunk_worker {
    struct coder coder;
    struct buffer fetched;
    uint64_t total;
    char apart_from_the_next[CACHE_LINE_BYTES];
};

struct encoded_task {
    struct buffer chunks;
    size_t sizes[MOST_CHUNKS_PER_TASK];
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
                        .commit = commit};
    int result = workers_run(&tasks, job->workers->threads);

    tell_progress(job, 0, 0);
    return result;
}

/* `ends` gets the end of each chunk in the buffer. */
static int fetch_chunks(const struct store *store, const struct task_chunks *chunks,
                        struct buffer *fetched, size_t *ends, uint32_t *skipped)
{
    int result = store_lock(store);

    fetched->size = 0;
    for (size_t i = 0; i < chunks->count && result == 0; i++) {
        result = store_fetch(store, chunks->numbers[i], fetched, &skipped[i]);
        ends[i] = fetched->size;
    }

    store_unlock(store);
    return result;
}

static int decode_task(void *context, const struct task *task)
{
    struct chunk_job *job = context;
    struct chunk_worker *member = &job->workers->members[task->thread];
    struct task_chunks chunks = chunks_of(job, task);

    size_t ends[MOST_CHUNKS_PER_TASK];
    uint32_t skipped[MOST_CHUNKS_PER_TASK];
    if (fetch_chunks(job->store, &chunks, &member->fetched, ends, skipped))
        return -1;

    struct decoded_chunk chunk;
    for (size_t i = 0; i < chunks.count; i++) {
        size_t start = i > 0 ? ends[i - 1] : 0;
        struct span data = {member->fetched.bytes + start, ends[i] - start};

        chunk.number = chunks.numbers[i];
        if (store_decode(job->store, &member->coder, chunk.number, skipped[i], &data) ||
            coder_pad(&member->coder, job->store->grid.chunk_bytes, &data))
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

static struct span plain_chunk(const struct chunk_job *job, size_t index)
{
    size_t chunk_bytes = job->store->grid.chunk_bytes;

    return (struct span){job->plain + index * chunk_bytes, chunk_bytes};
}

static int encode_task(void *context, const struct task *task)
{
    struct chunk_job *job = context;
    const struct filters *filters = store_filters(job->store);
    struct encoded_task *encoded = &job->workers->slots[task->slot];
    struct task_chunks chunks = chunks_of(job, task);

    encoded->chunks.size = 0;
    for (size_t i = 0; i < chunks.count && filters->count > 0; i++) {
        struct span data = plain_chunk(job, chunks.first + i);
        if (coder_encode(&job->workers->members[task->thread].coder, filters, &data))
            return -1;

        uint8_t *kept = buffer_extend(&encoded->chunks, data.size);
        if (!kept)
            return -1;
        memcpy(kept, data.bytes, data.size);
        encoded->sizes[i] = data.size;
    }

    tell_progress(job, task->thread, chunks.count);
    return 0;
}

static int put_task(void *context, const struct task *task)
{
    const struct chunk_job *job = context;
    const struct encoded_task *encoded = &job->workers->slots[task->slot];
    struct task_chunks chunks = chunks_of(job, task);
    const uint8_t *next = encoded->chunks.bytes;

    int result = store_lock(job->store);
    for (size_t i = 0; i < chunks.count && result == 0; i++) {
        struct span data = plain_chunk(job, chunks.first + i);
        if (store_filters(job->store)->count > 0) {
            data = (struct span){next, encoded->sizes[i]};
            next += data.size;
        }
        result = store_put(job->store, chunks.numbers[i], data, 0);
    }

    store_unlock(job->store);
    return result;
}

int chunk_workers_encode(struct chunk_workers *workers, const struct store *store,
                         const uint64_t *numbers, size_t count, const uint8_t *plain)
{
    struct chunk_job job = {
        .workers = workers, .store = store, .numbers = numbers, .count = count, .plain = plain};

    return run_job(&job, encode_task, put_task);
}

void chunk_workers_free(struct chunk_workers *workers)
{
    for (size_t i = 0; workers->members && i < workers->threads; i++) {
        coder_free(&workers->members[i].coder);
        buffer_free(&workers->members[i].fetched);
    }
    for (size_t i = 0; workers->slots && i < (size_t)SLOTS_PER_THREAD * workers->threads; i++)
        buffer_free(&workers->slots[i].chunks);

    free(workers->members);
    free(workers->slots);
    *workers = (struct chunk_workers){0};
}

/* Chunks that are compressed before HDF5 asks. Each keeps a copy of its input, and is found by that
 * alone. So whoever queues one can be wrong about what HDF5 will store, and only lose time. */
#include "h5boost/preload/aids/internal.h"

#include "base/map.h"
#include "base/memory.h"
#include "chunkio/pool.h"
#include "h5boost/preload/chunks/chunks.h"
#include "h5boost/preload/process/process.h"

#include <sys/queue.h>

/* Fresh memory costs a fault for each page. */
#define MOST_RECYCLED_BYTES (32 * MIB)

/* Less is not worth waking a thread. */
#define LEAST_QUEUED_BYTES (64 * KIB)

/* The mark is made of so many words. Of the chunks that share one, only the oldest are compared. */
#define MARKED_WORDS 64
#define MOST_COMPARED 8

enum stage { QUEUED, RUNNING, DONE };

/* The lock guards all of it, but its block while it is running or taken. */
struct ahead_chunk {
    TAILQ_ENTRY(ahead_chunk) in_stage;
    struct ahead_chunk *older, *newer; /* a ring of those with its mark, while it can be found */
    enum stage stage;
    bool is_taken, is_dropped;
    atomic_bool is_spent;

    const struct filter *filter;
    uint64_t mark, kind;
    size_t bytes;
    struct block *block; /* until it is spent */

    enum effort effort;
    struct span result;
};

/* The input, and then room for the result. */
struct block {
    struct block *next;
    size_t size;
    _Alignas(max_align_t) uint8_t bytes[];
};

TAILQ_HEAD(ahead_list, ahead_chunk);

static void help_compress(struct pool_work *work, struct coder *coder);

static struct {
    struct ahead_list in[DONE + 1];
    struct map oldest; /* by mark */
    uint64_t queued_bytes;

    struct block *recycled;
    uint64_t recycled_bytes, block_bytes; /* the second of all blocks */

    struct pool_work work;
    unsigned helpers;
    pthread_cond_t chunk_done;
} ahead = {
    .in = {TAILQ_HEAD_INITIALIZER(ahead.in[QUEUED]), TAILQ_HEAD_INITIALIZER(ahead.in[RUNNING]),
           TAILQ_HEAD_INITIALIZER(ahead.in[DONE])},
    .work.help = help_compress,
    .chunk_done = PTHREAD_COND_INITIALIZER,
};

/* ---- Memory. All of these need the lock. */

static void free_block(struct block *block)
{
    ahead.block_bytes -= block->size;
    cache_set_aside(ASIDE_AHEAD, ahead.block_bytes);
    free(block);
}

static struct block *take_recycled(void)
{
    struct block *block = ahead.recycled;

    ahead.recycled = block->next;
    ahead.recycled_bytes -= block->size;
    return block;
}

static struct block *take_block(size_t size)
{
    while (ahead.recycled && ahead.recycled->size != size)
        free_block(take_recycled());
    if (ahead.recycled)
        return take_recycled();

    bool has_room = ahead.block_bytes + size <= boost_bytes_for_ahead(settings_memory_bytes());
    struct block *block = has_room ? memory_untouched(sizeof *block + size) : NULL;
    if (block) {
        ahead.block_bytes += block->size = size;
        cache_set_aside(ASIDE_AHEAD, ahead.block_bytes);
    }
    return block;
}

static void recycle(struct block *block)
{
    if (ahead.recycled_bytes + block->size > MOST_RECYCLED_BYTES) {
        free_block(block);
        return;
    }

    block->next = ahead.recycled;
    ahead.recycled = block;
    ahead.recycled_bytes += block->size;
}

void ahead_rest(void)
{
    lock_take();
    while (ahead.recycled)
        free_block(take_recycled());
    lock_release();
}

/* ---- Finding a chunk by its bytes. */

static uint64_t mark_of(struct span in)
{
    uint64_t mark = in.size, word;
    size_t step = max_u64(in.size / MARKED_WORDS, sizeof word) | 1;

    for (size_t at = 0; at + sizeof word <= in.size; at += step) {
        memcpy(&word, in.bytes + at, sizeof word);
        mark = mix64(mark + word);
    }
    return mark >> 1;
}

static int make_findable(struct ahead_chunk *chunk)
{
    struct ahead_chunk *oldest = map_get_pointer(&ahead.oldest, chunk->mark);
    if (oldest) {
        chunk->newer = oldest;
        chunk->older = oldest->older;
        chunk->older->newer = oldest->older = chunk;
        return 0;
    }

    uint64_t *place = map_at(&ahead.oldest, chunk->mark);
    if (!place)
        return -1;
    *place = (uintptr_t)chunk;
    chunk->older = chunk->newer = chunk;
    return 0;
}

static void hide(struct ahead_chunk *chunk)
{
    if (!chunk->newer)
        return;

    if (map_get_pointer(&ahead.oldest, chunk->mark) == chunk) {
        map_remove(&ahead.oldest, chunk->mark);
        uint64_t *place = chunk->newer == chunk ? NULL : map_at(&ahead.oldest, chunk->mark);
        if (place)
            *place = (uintptr_t)chunk->newer;
    }
    chunk->older->newer = chunk->newer;
    chunk->newer->older = chunk->older;
    chunk->older = chunk->newer = NULL;
}

static bool has_input(const struct ahead_chunk *chunk, const struct filter *filter, struct span in)
{
    return chunk->bytes == in.size && chunk->filter->optional == filter->optional &&
           filters_equal(&(struct filters){chunk->filter, 1}, &(struct filters){filter, 1}) &&
           memcmp(chunk->block->bytes, in.bytes, in.size) == 0;
}

struct ahead_chunk *ahead_take(const struct filter *filter, struct span in)
{
    uint64_t mark = mark_of(in);
    lock_take();
    struct ahead_chunk *oldest = map_get_pointer(&ahead.oldest, mark), *chunk = oldest;

    for (size_t compared = 1; chunk && !has_input(chunk, filter, in); compared++)
        chunk = chunk->newer != oldest && compared < MOST_COMPARED ? chunk->newer : NULL;
    if (chunk) {
        hide(chunk);
        chunk->is_taken = true;
    }
    lock_release();
    return chunk;
}

uint64_t ahead_kind(const struct ahead_chunk *chunk)
{
    return chunk->kind;
}

/* ---- The work. All of these need the lock. */

static void enter_stage(struct ahead_chunk *chunk, enum stage stage)
{
    chunk->stage = stage;
    TAILQ_INSERT_TAIL(&ahead.in[stage], chunk, in_stage);
    ahead.queued_bytes += stage == QUEUED ? chunk->bytes : 0;
}

static void leave_stage(struct ahead_chunk *chunk)
{
    TAILQ_REMOVE(&ahead.in[chunk->stage], chunk, in_stage);
    ahead.queued_bytes -= chunk->stage == QUEUED ? chunk->bytes : 0;
}

static void move_to_stage(struct ahead_chunk *chunk, enum stage stage)
{
    leave_stage(chunk);
    enter_stage(chunk, stage);
}

/* Frees what nobody needs of it any more. */
static void tidy(struct ahead_chunk *chunk)
{
    if (chunk->stage == RUNNING || chunk->is_taken)
        return;

    if (chunk->block && (chunk->is_spent || chunk->is_dropped)) {
        count(COUNT_UNUSED, !chunk->is_spent);
        leave_stage(chunk);
        recycle(chunk->block);
        chunk->block = NULL;
    }
    if (chunk->is_dropped)
        free(chunk);
}

static void work_on(struct ahead_chunk *chunk, enum effort effort, struct coder *coder)
{
    struct span in = {chunk->block->bytes, chunk->bytes}, result = {0};
    move_to_stage(chunk, RUNNING);
    lock_release();

    if (effort != LEFT_TO_STOCK)
        result = compress_with(coder, chunk->filter, effort, in);
    if (result.bytes && result.bytes != in.bytes)
        result.bytes = memcpy(chunk->block->bytes + in.size, result.bytes, result.size);
    if (in.size > MOST_SPARE_BYTES)
        coder_free(coder);

    lock_take();
    chunk->effort = effort;
    chunk->result = result;
    move_to_stage(chunk, DONE);
    pthread_cond_broadcast(&ahead.chunk_done);
}

static bool work_on_next(struct coder *coder)
{
    struct ahead_chunk *chunk = TAILQ_FIRST(&ahead.in[QUEUED]);
    if (!chunk)
        return false;

    work_on(chunk, kind_effort(chunk->kind, chunk->filter), coder);
    tidy(chunk);
    return true;
}

static void help_compress(struct pool_work *work, struct coder *coder)
{
    (void)work;

    lock_take();
    while (!pool_is_stopping() && work_on_next(coder))
        continue;
    ahead.helpers--;
    lock_release();
}

/* Sets one more thread to work, if enough is queued. */
static void share_work(void)
{
    unsigned most = settings_threads() - 1;

    if (ahead.queued_bytes >= LEAST_QUEUED_BYTES && ahead.helpers < most &&
        pool_call(&ahead.work, most))
        count_threads(++ahead.helpers + 1);
}

struct span ahead_finish(struct ahead_chunk *chunk, enum effort effort, struct coder *coder,
                         struct span in)
{
    lock_take();
    while (chunk->stage == RUNNING)
        if (!work_on_next(coder))
            lock_wait(&ahead.chunk_done);
    if (chunk->stage == QUEUED || chunk->effort != effort || !chunk->result.bytes)
        work_on(chunk, effort, coder);

    struct span result = chunk->result.bytes == chunk->block->bytes ? in : chunk->result;
    lock_release();
    return result;
}

void ahead_revise(uint64_t kind)
{
    for (struct ahead_chunk *chunk = TAILQ_FIRST(&ahead.in[DONE]), *next; chunk; chunk = next) {
        next = TAILQ_NEXT(chunk, in_stage);
        if (chunk->kind == kind && !chunk->is_taken &&
            chunk->effort != kind_effort(kind, chunk->filter)) {
            move_to_stage(chunk, QUEUED);
            share_work();
        }
    }
}

void ahead_start_anew(void)
{
    while (!TAILQ_EMPTY(&ahead.in[RUNNING]))
        move_to_stage(TAILQ_FIRST(&ahead.in[RUNNING]), QUEUED);
    ahead.chunk_done = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
}

/* ---- A chunk's life. */

/* Puts the chunk through the filters before the last, to and fro within the block. */
static int prepare_input(struct ahead_chunk *chunk, const struct filters *filters, struct span data)
{
    uint8_t *start = chunk->block->bytes;
    size_t half = chunk->block->size / 2;

    for (size_t left = filters->count - 1; left > 0; left--) {
        const struct filter *filter = &filters->items[filters->count - 1 - left];
        uint8_t *out = left % 2 ? start : start + half;
        struct coding coding = {NULL, filter, data, out, half, .result.bytes = out};
        if (codec_functions(filter->id)->encode(&coding))
            return -1;
        data = coding.result;
    }

    if (data.bytes != start)
        memcpy(start, data.bytes, data.size);
    chunk->bytes = data.size;
    return 0;
}

struct ahead_chunk *ahead_queue(const struct hdf5_library *library, const struct filters *filters,
                                struct span plain)
{
    struct ahead_chunk *chunk = memory_new(1, sizeof *chunk);
    if (!chunk)
        return NULL;

    lock_take();
    chunk->block =
        take_block(2 * most_after_filter(plain.size + FLETCHER32_BYTES * filters->count));
    lock_release();

    bool is_ready = chunk->block && prepare_input(chunk, filters, plain) == 0;
    if (is_ready) {
        struct span in = {chunk->block->bytes, chunk->bytes};
        chunk->filter = &filters->items[filters->count - 1];
        chunk->mark = mark_of(in);
        chunk->kind = kind_of(library, chunk->filter, in);
    }

    lock_take();
    if (is_ready && make_findable(chunk) == 0) {
        enter_stage(chunk, QUEUED);
        share_work();
    } else {
        if (chunk->block)
            recycle(chunk->block);
        free(chunk);
        chunk = NULL;
    }
    lock_release();
    return chunk;
}

void ahead_give_back(struct ahead_chunk *chunk)
{
    if (!chunk)
        return;

    lock_take();
    chunk->is_taken = false;
    chunk->is_spent = true;
    tidy(chunk);
    lock_release();
}

bool ahead_is_spent(const struct ahead_chunk *chunk)
{
    return chunk->is_spent;
}

bool ahead_is_in_vain(const struct ahead_chunk *chunk)
{
    lock_take();
    bool is_in_vain = kind_effort(chunk->kind, chunk->filter) == LEFT_TO_STOCK;
    lock_release();
    return is_in_vain;
}

void ahead_drop(struct ahead_chunk *chunk)
{
    if (!chunk)
        return;

    lock_take();
    hide(chunk);
    chunk->is_dropped = true;
    tidy(chunk);
    lock_release();
}

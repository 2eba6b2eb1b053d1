/* Most chunks are never wanted again, and fresh memory costs half as much as decoding. So a chunk
 * is only on trial at first: beyond a small allowance, its memory goes to the next one. Its key is
 * remembered, and if it is fetched again, that earns room to keep it and a few more. Those are
 * on credit: they go too, unless they are used again about as soon as it was.
 *
 * What is kept is lent to the kernel, which takes it back if the program needs the memory. */
#include "cache.h"

#include "access/boost_limits.h"
#include "base/map.h"
#include "base/memory.h"
#include "counting.h"
#include "lending.h"
#include "lock.h"
#include "settings.h"

#define MOST_SPENT_BYTES (32 * MIB)
#define UNREAD_DIVISOR 8 /* this share of a spent chunk may be unread, or read by HDF5 */
#define KEPT_PER_RETURN 8
#define CREDIT_PER_ABSENCE 2
#define MOST_UNLENT_BYTES (32 * MIB)
#define GROWTH_CHECK_BYTES (64 * MIB)

/* A chunk that was fetched ahead waits for its read while so many others are added. */
#define LEAST_PATIENCE 256
#define PATIENCE_PER_UNREAD 8

/* Its struct, the allocator's headers and its cells in the maps. */
#define CHUNK_OVERHEAD_BYTES (sizeof(struct cached_chunk) + 256)

/* Each level remembers half as many of the dropped chunks as the one before, for twice as long. */
#define DROPPED_LEVELS 32
#define DROPPED_PER_LEVEL 256

struct dropped_chunk {
    uint64_t key;
    uint64_t serial, added_bytes; /* the cache's, at that time */
    uint64_t own_serial;
    bool was_spent;
};

static struct dropped_chunk dropped[DROPPED_LEVELS][DROPPED_PER_LEVEL];

static struct {
    struct map by_key, by_serial;
    uint64_t latest_serial, added_bytes;

    /* Each has the least recently used first. Those on trial are spent once they are read in full.
     */
    struct chunk_list unread, partly_read, spent, on_credit, kept;
    uint64_t bytes, undecoded_bytes;

    uint64_t trial_bytes;
    uint64_t earned_bytes; /* for which the next chunks may be kept, in this way: */
    enum keeping earned_keeping;
    uint64_t credit; /* while so many others are added */

    uint64_t checked_bytes; /* its size when the free memory was last looked at */
    bool is_at_its_end;     /* that was short */
    bool has_been_full;
} cache = {
    .latest_serial = SERIAL_OF_HOLE,
    .unread = EMPTY_CHUNK_LIST(cache.unread),
    .partly_read = EMPTY_CHUNK_LIST(cache.partly_read),
    .spent = EMPTY_CHUNK_LIST(cache.spent),
    .on_credit = EMPTY_CHUNK_LIST(cache.on_credit),
    .kept = EMPTY_CHUNK_LIST(cache.kept),
    .trial_bytes = LEAST_TRIAL_BYTES,
};

static uint64_t key_of(const struct chunk_identity *identity)
{
    uint64_t decoding = mix64((uintptr_t)identity->filters + identity->skipped);

    return mix64(identity->hash[0] + mix64(decoding + identity->plain_bytes)) >> 1;
}

static bool identities_equal(const struct chunk_identity *a, const struct chunk_identity *b)
{
    return a->hash[0] == b->hash[0] && a->hash[1] == b->hash[1] &&
           a->stored_bytes == b->stored_bytes && a->plain_bytes == b->plain_bytes &&
           a->filters == b->filters && a->skipped == b->skipped;
}

static struct dropped_chunk *dropped_place(uint64_t key)
{
    unsigned level = (unsigned)__builtin_ctzll(key | (uint64_t)1 << (DROPPED_LEVELS - 1));

    return &dropped[level][(key >> DROPPED_LEVELS) % DROPPED_PER_LEVEL];
}

static uint64_t decoded_cost(const struct chunk_identity *identity)
{
    return identity->plain_bytes + CHUNK_OVERHEAD_BYTES;
}

static uint64_t undecoded_cost(const struct chunk_identity *identity)
{
    return decoded_cost(identity) + identity->stored_bytes;
}

void chunk_move(struct cached_chunk *chunk, struct chunk_list *list)
{
    if (chunk->list) {
        TAILQ_REMOVE(&chunk->list->chunks, chunk, link);
        chunk->list->count--;
        chunk->list->plain_bytes -= chunk->identity.plain_bytes;
    }

    chunk->list = list;
    if (list) {
        TAILQ_INSERT_TAIL(&list->chunks, chunk, link);
        list->count++;
        list->plain_bytes += chunk->identity.plain_bytes;
    }
}

struct cached_chunk *cache_find(const struct chunk_identity *identity)
{
    struct cached_chunk *chunk = map_get_pointer(&cache.by_key, key_of(identity));

    return chunk && identities_equal(&chunk->identity, identity) ? chunk : NULL;
}

struct cached_chunk *cache_find_serial(uint64_t serial)
{
    return map_get_pointer(&cache.by_serial, serial);
}

static void free_stored(struct cached_chunk *chunk)
{
    if (!chunk->stored)
        return;

    cache.bytes -= chunk->identity.stored_bytes;
    cache.undecoded_bytes -= undecoded_cost(&chunk->identity);
    free(chunk->stored);
    chunk->stored = NULL;
}

static void hide(const struct cached_chunk *chunk)
{
    uint64_t key = key_of(&chunk->identity);
    if (map_get_pointer(&cache.by_key, key) == chunk)
        map_remove(&cache.by_key, key);
    map_remove(&cache.by_serial, chunk->serial);
}

void cache_remove(struct cached_chunk *chunk)
{
    hide(chunk);
    chunk_move(chunk, NULL);
    free_stored(chunk);
    cache.bytes -= decoded_cost(&chunk->identity);
    free(chunk->loan);
    free(chunk->plain);
    free(chunk);
}

uint64_t cache_limit_bytes(void)
{
    return cache.is_at_its_end ? cache.checked_bytes : settings_memory_bytes();
}

static void check_growth(void)
{
    if (cache.is_at_its_end || cache.bytes < cache.checked_bytes + GROWTH_CHECK_BYTES)
        return;

    cache.checked_bytes = cache.bytes;
    cache.is_at_its_end = settings_memory_is_short();
}

static struct cached_chunk *oldest_unpinned(const struct chunk_list *list)
{
    struct cached_chunk *chunk = TAILQ_FIRST(&list->chunks);

    while (chunk && chunk->pins > 0)
        chunk = TAILQ_NEXT(chunk, link);
    return chunk;
}

static bool has_room_for(const struct chunk_identity *identity)
{
    return cache.bytes + undecoded_cost(identity) <= cache_limit_bytes();
}

/* The oldest of a list on trial, if that would be over its allowance. The latest may be in the
 * midst of its reads, so it makes no way for one that is fetched ahead. */
static struct cached_chunk *beyond_trial(const struct chunk_list *list, uint64_t allowance,
                                         const struct chunk_identity *added, bool is_ahead)
{
    if (list->plain_bytes + added->plain_bytes <= allowance)
        return NULL;
    return is_ahead && list == &cache.partly_read && list->count == 1 ? NULL
                                                                      : oldest_unpinned(list);
}

static struct cached_chunk *waiting_in_vain(void)
{
    struct cached_chunk *oldest = oldest_unpinned(&cache.unread);
    uint64_t patience = LEAST_PATIENCE + PATIENCE_PER_UNREAD * cache.unread.count;

    return oldest && cache.latest_serial - oldest->serial > patience ? oldest : NULL;
}

static struct cached_chunk *out_of_credit(void)
{
    struct cached_chunk *oldest = oldest_unpinned(&cache.on_credit);

    return oldest && cache.latest_serial > oldest->credit_end ? oldest : NULL;
}

static struct cached_chunk *least_needed(void)
{
    const struct chunk_list *lists[] = {&cache.spent, &cache.partly_read, &cache.on_credit,
                                        &cache.kept, &cache.unread};
    struct cached_chunk *victim = NULL;

    for (size_t i = 0; !victim && i < COUNT_OF(lists); i++)
        victim = oldest_unpinned(lists[i]);
    return victim;
}

/* The next to go before that chunk is added, or NULL. One with no filter is cheaper to fetch again
 * than fresh memory is, so it has no allowance. */
static struct cached_chunk *choose_victim(const struct chunk_identity *added, bool is_ahead)
{
    uint64_t spent_bytes =
        added->filters->count > 0 ? min_u64(cache.trial_bytes, MOST_SPENT_BYTES) : 0;
    struct cached_chunk *victim = out_of_credit();
    if (!victim)
        victim = beyond_trial(&cache.spent, spent_bytes, added, is_ahead);
    if (!victim)
        victim = beyond_trial(&cache.partly_read, cache.trial_bytes, added, is_ahead);
    if (!victim)
        victim = waiting_in_vain();

    if (!victim && !has_room_for(added)) {
        cache.has_been_full = true;
        victim = least_needed();
        count(COUNT_CROWDED_OUT, victim && victim->list != &cache.spent);
    }

    if (victim && victim->list != &cache.unread) {
        uint64_t key = key_of(&victim->identity);
        bool was_spent = victim->list == &cache.spent || victim->keeping == KEPT_FOR_GOOD;
        *dropped_place(key) = (struct dropped_chunk){key, cache.latest_serial, cache.added_bytes,
                                                     victim->serial, was_spent};
    }
    return victim;
}

/* Gives the memory of a victim that fits the new chunk, or NULL. */
static uint8_t *make_room(const struct chunk_identity *identity, bool is_ahead)
{
    uint8_t *plain = NULL;
    struct cached_chunk *victim;

    while ((victim = choose_victim(identity, is_ahead))) {
        if (!plain && victim->identity.plain_bytes == identity->plain_bytes) {
            plain = victim->plain;
            victim->plain = NULL;
        }
        cache_remove(victim); /* NOLINT(*Malloc): the analyzer cannot follow TAILQ_REMOVE */

        /* Any more that are spent are for the chunks that follow. */
        if (plain && has_room_for(identity))
            break;
    }
    return plain;
}

static int enter(struct cached_chunk *chunk)
{
    uint64_t *by_serial = map_at(&cache.by_serial, chunk->serial);
    if (!by_serial)
        return -1;
    *by_serial = (uintptr_t)chunk;

    uint64_t *by_key = map_at(&cache.by_key, key_of(&chunk->identity));
    if (!by_key)
        return -1;
    *by_key = (uintptr_t)chunk;
    return 0;
}

static int take_stored(struct cached_chunk *chunk, uint8_t *stored)
{
    const struct chunk_identity *identity = &chunk->identity;

    if (identity->filters->count == 0 && identity->stored_bytes == identity->plain_bytes) {
        free(chunk->plain);
        chunk->plain = stored;
        chunk_move(chunk, &cache.unread);
        return 0;
    }

    chunk->plain_is_untouched = !chunk->plain;
    if (!chunk->plain)
        chunk->plain = memory_untouched(identity->plain_bytes);
    if (!chunk->plain)
        return -1;

    chunk->stored = stored;
    cache.bytes += identity->stored_bytes;
    cache.undecoded_bytes += undecoded_cost(identity);
    return 0;
}

/* Whether it was dropped, and could have been kept until now. That earns room for others. */
static bool note_return(const struct chunk_identity *identity)
{
    uint64_t key = key_of(identity);
    struct dropped_chunk *before = dropped_place(key);
    if (before->key != key)
        return false;

    before->key = 0;
    if (cache.added_bytes - before->added_bytes > cache_limit_bytes()) {
        cache.has_been_full = true;
        count(COUNT_CROWDED_OUT, 1);
        return false;
    }

    /* It stands for those of its time that have been forgotten. */
    uint64_t returns = ceil_div(1 + cache.latest_serial - before->serial, DROPPED_PER_LEVEL);
    cache.earned_bytes =
        max_u64(cache.earned_bytes, KEPT_PER_RETURN * returns * identity->plain_bytes);
    cache.credit = CREDIT_PER_ABSENCE * (cache.latest_serial - before->own_serial);
    cache.earned_keeping = before->was_spent ? KEPT_FOR_GOOD : KEPT_UNTIL_READ;
    return true;
}

static enum keeping choose_keeping(struct cached_chunk *chunk)
{
    const struct chunk_identity *identity = &chunk->identity;

    /* Those are served only where they are read over and over. */
    if (identity->filters->count == 0)
        return KEPT_UNTIL_READ;

    if (!note_return(identity)) {
        if (cache.earned_bytes < identity->plain_bytes)
            return KEPT_ON_TRIAL;
        chunk->credit_end = chunk->serial + cache.credit;
    }
    cache.earned_bytes -= identity->plain_bytes;
    return cache.earned_keeping;
}

struct cached_chunk *cache_add(const struct chunk_identity *identity, uint8_t *stored,
                               uint64_t inside_bytes, bool is_ahead)
{
    check_growth();

    struct cached_chunk *chunk = memory_new(1, sizeof *chunk);
    if (!chunk)
        return NULL;

    chunk->identity = *identity;
    chunk->serial = ++cache.latest_serial;
    chunk->inside_bytes = inside_bytes;
    chunk->keeping = choose_keeping(chunk);
    chunk->plain = make_room(identity, is_ahead);
    cache.added_bytes += decoded_cost(identity);
    cache.bytes += decoded_cost(identity);
    if (enter(chunk) || take_stored(chunk, stored)) {
        cache_remove(chunk);
        return NULL;
    }

    count_cache(cache.bytes, cache_limit_bytes());
    return chunk;
}

static bool is_read_in_full(const struct cached_chunk *chunk)
{
    return chunk->read_bytes >= chunk->inside_bytes - chunk->inside_bytes / UNREAD_DIVISOR;
}

static struct chunk_list *list_for(const struct cached_chunk *chunk)
{
    struct chunk_list *kept = chunk->credit_end > 0 ? &cache.on_credit : &cache.kept;
    if (chunk->read_bytes == 0)
        return &cache.unread;
    if (chunk->keeping == KEPT_FOR_GOOD)
        return kept;

    if (is_read_in_full(chunk) && chunk->read_bytes <= chunk->inside_bytes)
        return &cache.spent;
    return chunk->keeping == KEPT_UNTIL_READ ? kept : &cache.partly_read;
}

void cache_keep(struct cached_chunk *chunk)
{
    free_stored(chunk);
    chunk_move(chunk, list_for(chunk));
}

void cache_note_use(struct cached_chunk *chunk, uint64_t bytes)
{
    bool was_read_in_full = is_read_in_full(chunk);
    bool is_used_again = chunk->keeping == KEPT_FOR_GOOD
                             ? chunk->read_bytes + bytes > chunk->inside_bytes
                             : chunk->read_bytes > 0;
    if (is_used_again)
        chunk->credit_end = 0;
    chunk->read_bytes += bytes;

    /* Its room goes to the next one, as from one band of chunks to the next. */
    if (chunk->keeping == KEPT_UNTIL_READ && chunk->identity.filters->count > 0 &&
        !was_read_in_full && is_read_in_full(chunk))
        cache.earned_bytes += chunk->identity.plain_bytes;
    if (chunk_is_decoded(chunk))
        chunk_move(chunk, list_for(chunk));
}

/* The loan is known before it begins, so that any thread which copies meanwhile checks it. */
static void lend(struct cached_chunk *chunk)
{
    lock_release();
    struct loan *loan = loan_prepare((struct span){chunk->plain, chunk->identity.plain_bytes});
    lock_take();
    if (!loan)
        return;

    chunk->loan = loan;
    lock_release();
    loan_begin(loan);
    lock_take();
}

bool cache_unpin(struct cached_chunk *chunk, struct span copied)
{
    bool is_intact = !chunk->loan || loan_is_intact(chunk->loan, copied);
    if (!is_intact) {
        chunk->is_lost = true;
        hide(chunk);
    }

    bool is_kept = chunk->list == &cache.kept || chunk->list == &cache.on_credit;
    if (chunk->pins == 1 && !chunk->loan && is_kept &&
        cache.kept.plain_bytes + cache.on_credit.plain_bytes > MOST_UNLENT_BYTES)
        lend(chunk);

    if (--chunk->pins == 0 && chunk->is_lost)
        cache_remove(chunk);
    return is_intact;
}

void cache_note_hdf5_cache(uint64_t bytes)
{
    cache.trial_bytes = max_u64(cache.trial_bytes, bytes);
}

size_t cache_chunk_count(void)
{
    return cache.by_serial.count;
}

bool cache_has_been_full(void)
{
    return cache.has_been_full;
}

uint64_t cache_undecoded_bytes(void)
{
    return cache.undecoded_bytes;
}

void cache_drop_pins(void)
{
    for (size_t i = 0; i < cache.by_serial.capacity; i++) {
        struct cached_chunk *chunk = map_cell_pointer(&cache.by_serial.cells[i]);
        if (chunk && chunk->pins > 0)
            chunk->pins = 0;
    }
}

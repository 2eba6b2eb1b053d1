/* Most chunks are never wanted again, and fresh memory costs half as much as decoding. So a chunk
 * is only on trial at first: beyond a small allowance, its memory goes to the next one. Its key is
 * remembered, and if it is fetched again, that earns room to keep it and a few more. Those are
 * on credit: they go too, unless they are used again about as soon as it was. */
#include "h5boost/preload/chunks/internal.h"

#include "access/boost_rules.h"
#include "h5boost/preload/process/process.h"

#define MOST_SPENT_BYTES (32 * MIB)
#define UNREAD_DIVISOR 8 /* this share of a spent chunk may be unread, or read by HDF5 */
#define KEPT_PER_RETURN 8
#define CREDIT_PER_ABSENCE 2
#define MOST_UNLENT_BYTES (32 * MIB)

/* A chunk that was fetched ahead waits for its read while so many others are added. */
#define LEAST_PATIENCE 256
#define PATIENCE_PER_UNREAD 8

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

/* Each has the least recently used first. Those on trial are spent once they are read in full. */
static struct cache_list unread = EMPTY_CACHE_LIST(unread);
static struct cache_list partly_read = EMPTY_CACHE_LIST(partly_read);
static struct cache_list spent = EMPTY_CACHE_LIST(spent);
static struct cache_list on_credit = EMPTY_CACHE_LIST(on_credit);
static struct cache_list kept = EMPTY_CACHE_LIST(kept);

static struct {
    uint64_t latest_serial, added_bytes;
    bool has_been_full;

    uint64_t trial_bytes;
    uint64_t earned_bytes; /* for which the next chunks may be kept, in this way: */
    enum keeping earned_keeping;
    uint64_t credit; /* while so many others are added */
} cache = {.latest_serial = SERIAL_OF_HOLE, .trial_bytes = LEAST_TRIAL_BYTES};

static struct dropped_chunk *dropped_place(uint64_t key)
{
    unsigned level = (unsigned)__builtin_ctzll(key | (uint64_t)1 << (DROPPED_LEVELS - 1));

    return &dropped[level][(key >> DROPPED_LEVELS) % DROPPED_PER_LEVEL];
}

static struct cached_chunk *oldest_unpinned(const struct cache_list *list)
{
    struct cached_chunk *chunk = TAILQ_FIRST(&list->chunks);

    while (chunk && chunk->pins > 0)
        chunk = TAILQ_NEXT(chunk, link);
    return chunk;
}

/* The oldest of a list on trial, if that would be over its allowance. The latest may be in the
 * midst of its reads, so it makes no way for one that is fetched ahead. */
static struct cached_chunk *beyond_trial(const struct cache_list *list, uint64_t allowance,
                                         const struct chunk_identity *added, bool is_ahead)
{
    if (list->plain_bytes + added->plain_bytes <= allowance)
        return NULL;
    return is_ahead && list == &partly_read && list->count == 1 ? NULL : oldest_unpinned(list);
}

static struct cached_chunk *waiting_in_vain(void)
{
    struct cached_chunk *oldest = oldest_unpinned(&unread);
    uint64_t patience = LEAST_PATIENCE + PATIENCE_PER_UNREAD * unread.count;

    return oldest && cache.latest_serial - oldest->serial > patience ? oldest : NULL;
}

static struct cached_chunk *out_of_credit(void)
{
    struct cached_chunk *oldest = oldest_unpinned(&on_credit);

    return oldest && cache.latest_serial > oldest->credit_end ? oldest : NULL;
}

struct cached_chunk *keeping_least_needed(void)
{
    const struct cache_list *lists[] = {&spent, &partly_read, &on_credit, &kept, &unread};
    struct cached_chunk *victim = NULL;

    for (size_t i = 0; !victim && i < COUNT_OF(lists); i++)
        victim = oldest_unpinned(lists[i]);
    return victim;
}

/* One with no filter is cheaper to fetch again than fresh memory is, so it has no allowance. */
struct cached_chunk *keeping_choose_victim(const struct chunk_identity *added, bool is_ahead,
                                           bool has_room)
{
    uint64_t spent_bytes =
        added->filters->count > 0 ? min_u64(cache.trial_bytes, MOST_SPENT_BYTES) : 0;
    struct cached_chunk *victim = out_of_credit();
    if (!victim)
        victim = beyond_trial(&spent, spent_bytes, added, is_ahead);
    if (!victim)
        victim = beyond_trial(&partly_read, cache.trial_bytes, added, is_ahead);
    if (!victim)
        victim = waiting_in_vain();

    if (!victim && !has_room) {
        cache.has_been_full = true;
        victim = keeping_least_needed();
        count(COUNT_CROWDED_OUT, victim && victim->list != &spent);
    }

    if (victim && victim->list != &unread) {
        uint64_t key = key_of(&victim->identity);
        bool was_spent = victim->list == &spent || victim->keeping == KEPT_FOR_GOOD;
        *dropped_place(key) = (struct dropped_chunk){key, cache.latest_serial, cache.added_bytes,
                                                     victim->serial, was_spent};
    }
    return victim;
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

void keeping_admit(struct cached_chunk *chunk)
{
    chunk->serial = ++cache.latest_serial;
    chunk->keeping = choose_keeping(chunk);
}

void keeping_count_added(uint64_t bytes)
{
    cache.added_bytes += bytes;
}

static bool is_read_in_full(const struct cached_chunk *chunk)
{
    return chunk->read_bytes >= chunk->inside_bytes - chunk->inside_bytes / UNREAD_DIVISOR;
}

static struct cache_list *list_for(const struct cached_chunk *chunk)
{
    struct cache_list *staying = chunk->credit_end > 0 ? &on_credit : &kept;
    if (chunk->read_bytes == 0)
        return &unread;
    if (chunk->keeping == KEPT_FOR_GOOD)
        return staying;

    if (is_read_in_full(chunk) && chunk->read_bytes <= chunk->inside_bytes)
        return &spent;
    return chunk->keeping == KEPT_UNTIL_READ ? staying : &partly_read;
}

void keeping_file(struct cached_chunk *chunk)
{
    chunk_move(chunk, list_for(chunk));
}

bool keeping_wants_loan(const struct cached_chunk *chunk)
{
    return (chunk->list == &kept || chunk->list == &on_credit) &&
           kept.plain_bytes + on_credit.plain_bytes > MOST_UNLENT_BYTES;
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
        keeping_file(chunk);
}

void cache_note_return(uint64_t plain_bytes, uint64_t absence)
{
    cache.earned_bytes = max_u64(cache.earned_bytes, KEPT_PER_RETURN * plain_bytes);
    cache.credit = max_u64(cache.credit, CREDIT_PER_ABSENCE * absence);
    if (cache.earned_keeping == KEPT_ON_TRIAL)
        cache.earned_keeping = KEPT_UNTIL_READ;
}

void cache_note_hdf5_cache(uint64_t bytes)
{
    cache.trial_bytes = max_u64(cache.trial_bytes, bytes);
}

bool cache_has_been_full(void)
{
    return cache.has_been_full;
}

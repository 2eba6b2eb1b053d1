/* Fresh memory costs half as much as decoding, and a program that passes through its data once
 * would fill the cache for nothing. So a chunk that has been read once in full is "spent", and
 * beyond a small allowance its memory goes to the next one. That ends for good when a chunk which
 * was dropped so is wanted again. */
#include "cache.h"

#include "base/map.h"
#include "base/memory.h"
#include "counting.h"
#include "settings.h"

#define SPENT_ALLOWANCE_BYTES (32 * MIB)
#define UNREAD_DIVISOR 8 /* this share of a spent chunk may be unread, or read by HDF5 */
#define GROWTH_CHECK_BYTES (64 * MIB)

/* Its struct, the allocator's headers and its cells in the maps. */
#define CHUNK_OVERHEAD_BYTES (sizeof(struct cached_chunk) + 256)

/* Each level remembers half as many of the dropped chunks as the one before, for twice as long. */
#define DROPPED_LEVELS 32
#define DROPPED_PER_LEVEL 64

static struct {
    struct map by_key, by_serial;
    uint64_t latest_serial;

    struct chunk_list kept, spent; /* the least recently used first */
    uint64_t bytes, spent_bytes, undecoded_bytes;

    uint64_t checked_bytes; /* its size when the free memory was last looked at */
    bool is_at_its_end;     /* that was short */

    uint64_t dropped[DROPPED_LEVELS][DROPPED_PER_LEVEL];
    bool program_rereads;
    bool has_been_full;
} cache = {
    .latest_serial = SERIAL_OF_HOLE,
    .kept = TAILQ_HEAD_INITIALIZER(cache.kept),
    .spent = TAILQ_HEAD_INITIALIZER(cache.spent),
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

static uint64_t *dropped_place(uint64_t key)
{
    unsigned level = (unsigned)__builtin_ctzll(key | (uint64_t)1 << (DROPPED_LEVELS - 1));

    return &cache.dropped[level][(key >> DROPPED_LEVELS) % DROPPED_PER_LEVEL];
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
    if (chunk->list == &cache.spent)
        cache.spent_bytes -= decoded_cost(&chunk->identity);
    if (chunk->list)
        TAILQ_REMOVE(chunk->list, chunk, link);

    chunk->list = list;
    if (list)
        TAILQ_INSERT_TAIL(list, chunk, link);
    if (list == &cache.spent)
        cache.spent_bytes += decoded_cost(&chunk->identity);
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

void cache_remove(struct cached_chunk *chunk)
{
    uint64_t key = key_of(&chunk->identity);
    if (map_get_pointer(&cache.by_key, key) == chunk)
        map_remove(&cache.by_key, key);
    map_remove(&cache.by_serial, chunk->serial);

    chunk_move(chunk, NULL);
    free_stored(chunk);
    cache.bytes -= decoded_cost(&chunk->identity);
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
    struct cached_chunk *chunk = TAILQ_FIRST(list);

    while (chunk && chunk->pins > 0)
        chunk = TAILQ_NEXT(chunk, link);
    return chunk;
}

static bool has_room_for(const struct chunk_identity *identity)
{
    return cache.bytes + undecoded_cost(identity) <= cache_limit_bytes();
}

/* The next to go before that chunk is added, or NULL. One with no filter is cheaper to fetch again
 * than fresh memory is, so it has no allowance. */
static struct cached_chunk *choose_victim(const struct chunk_identity *added)
{
    uint64_t allowance = added->filters->count > 0 ? SPENT_ALLOWANCE_BYTES : 0;
    bool is_full = !has_room_for(added);
    bool has_too_many_spent = !cache.program_rereads && cache.spent_bytes > allowance;
    if (!is_full && !has_too_many_spent)
        return NULL;
    cache.has_been_full |= is_full;

    struct cached_chunk *victim = oldest_unpinned(&cache.spent);
    if (victim) {
        uint64_t key = key_of(&victim->identity);
        *dropped_place(key) = key;
        return victim;
    }

    victim = is_full ? oldest_unpinned(&cache.kept) : NULL;
    if (victim)
        count(COUNT_CROWDED_OUT, 1);
    return victim;
}

/* Gives the memory of a victim that fits the new chunk, or NULL. */
static uint8_t *make_room(const struct chunk_identity *identity)
{
    uint8_t *plain = NULL;
    struct cached_chunk *victim;

    while ((victim = choose_victim(identity))) {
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
        chunk_move(chunk, &cache.kept);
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

struct cached_chunk *cache_add(const struct chunk_identity *identity, uint8_t *stored,
                               uint64_t inside_bytes)
{
    uint64_t key = key_of(identity);
    cache.program_rereads |= *dropped_place(key) == key;
    check_growth();

    struct cached_chunk *chunk = memory_new(1, sizeof *chunk);
    if (!chunk)
        return NULL;

    chunk->identity = *identity;
    chunk->serial = ++cache.latest_serial;
    chunk->inside_bytes = inside_bytes;
    chunk->plain = make_room(identity);
    cache.bytes += decoded_cost(identity);
    if (enter(chunk) || take_stored(chunk, stored)) {
        cache_remove(chunk);
        return NULL;
    }

    count_cache(cache.bytes, cache_limit_bytes());
    return chunk;
}

static void file_as_latest(struct cached_chunk *chunk)
{
    uint64_t nearly_all = chunk->inside_bytes - chunk->inside_bytes / UNREAD_DIVISOR;
    bool is_read_once = chunk->read_bytes >= nearly_all && chunk->read_bytes <= chunk->inside_bytes;
    bool is_spent = is_read_once && !cache.program_rereads;

    chunk_move(chunk, is_spent ? &cache.spent : &cache.kept);
}

void cache_keep(struct cached_chunk *chunk)
{
    free_stored(chunk);
    file_as_latest(chunk);
}

void cache_note_use(struct cached_chunk *chunk, uint64_t bytes)
{
    chunk->read_bytes += bytes;
    if (chunk_is_decoded(chunk))
        file_as_latest(chunk);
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

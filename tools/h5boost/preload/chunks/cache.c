/* The decoded chunks, by identity and by serial number. keeping.c says for how long each stays.
 * What is kept is lent to the kernel, which takes it back if the program needs the memory. */
#include "h5boost/preload/chunks/internal.h"

#include "access/boost_rules.h"
#include "base/map.h"
#include "base/memory.h"
#include "h5boost/preload/process/process.h"

#define GROWTH_CHECK_BYTES (64 * MIB)
#define MAX_FILTER_LISTS 1024

/* Its struct, the allocator's headers and its cells in the maps. */
#define CHUNK_OVERHEAD_BYTES (sizeof(struct cached_chunk) + 256)

static struct {
    struct map by_key, by_serial;
    uint64_t bytes, undecoded_bytes, aside_bytes[ASIDES];

    uint64_t checked_bytes; /* its size when the free memory was last looked at */
    bool is_at_its_end;     /* that was short */
} cache;

static bool identities_equal(const struct chunk_identity *a, const struct chunk_identity *b)
{
    return a->hash[0] == b->hash[0] && a->hash[1] == b->hash[1] &&
           a->stored_bytes == b->stored_bytes && a->plain_bytes == b->plain_bytes &&
           a->filters == b->filters && a->skipped == b->skipped;
}

static uint64_t decoded_cost(const struct chunk_identity *identity)
{
    return identity->plain_bytes + CHUNK_OVERHEAD_BYTES;
}

static uint64_t undecoded_cost(const struct chunk_identity *identity)
{
    return decoded_cost(identity) + identity->stored_bytes;
}

void chunk_move(struct cached_chunk *chunk, struct cache_list *list)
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
    uint64_t bytes = settings_memory_bytes();

    for (size_t i = 0; i < ASIDES; i++)
        bytes -= min_u64(bytes, cache.aside_bytes[i]);
    return cache.is_at_its_end ? min_u64(cache.checked_bytes, bytes) : bytes;
}

void cache_set_aside(enum aside use, uint64_t bytes)
{
    cache.aside_bytes[use] = bytes;
    count_aside(cache.aside_bytes[ASIDE_WRITE_CACHES] + cache.aside_bytes[ASIDE_AHEAD]);

    for (struct cached_chunk *victim;
         cache.bytes > cache_limit_bytes() && (victim = keeping_least_needed());)
        cache_remove(victim); /* NOLINT(*Malloc): the analyzer cannot follow TAILQ_REMOVE */
}

uint64_t cache_bytes_left_for_hdf5(void)
{
    return boost_bytes_for_hdf5(settings_memory_bytes()) - cache.aside_bytes[ASIDE_METADATA] -
           cache.aside_bytes[ASIDE_WRITE_CACHES];
}

static void check_growth(void)
{
    if (cache.is_at_its_end || cache.bytes < cache.checked_bytes + GROWTH_CHECK_BYTES)
        return;

    cache.checked_bytes = cache.bytes;
    cache.is_at_its_end = settings_memory_is_short();
}

static bool has_room_for(const struct chunk_identity *identity)
{
    return cache.bytes + undecoded_cost(identity) <= cache_limit_bytes();
}

/* Gives the memory of a victim that fits the new chunk, or NULL. */
static uint8_t *make_room(const struct chunk_identity *identity, bool is_ahead)
{
    uint8_t *plain = NULL;
    struct cached_chunk *victim;

    while ((victim = keeping_choose_victim(identity, is_ahead, has_room_for(identity)))) {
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
        keeping_file(chunk);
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
                               uint64_t inside_bytes, bool is_ahead)
{
    check_growth();

    struct cached_chunk *chunk = memory_new(1, sizeof *chunk);
    if (!chunk)
        return NULL;

    chunk->identity = *identity;
    chunk->inside_bytes = inside_bytes;
    keeping_admit(chunk);
    chunk->plain = make_room(identity, is_ahead);
    keeping_count_added(decoded_cost(identity));
    cache.bytes += decoded_cost(identity);
    if (enter(chunk) || take_stored(chunk, stored)) {
        cache_remove(chunk);
        return NULL;
    }

    count_cache(cache.bytes, cache_limit_bytes());
    return chunk;
}

void cache_keep(struct cached_chunk *chunk)
{
    free_stored(chunk);
    keeping_file(chunk);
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

    if (chunk->pins == 1 && !chunk->loan && keeping_wants_loan(chunk))
        lend(chunk);

    if (--chunk->pins == 0 && chunk->is_lost)
        cache_remove(chunk);
    return is_intact;
}

size_t cache_chunk_count(void)
{
    return cache.by_serial.count;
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

static struct filters lists[MAX_FILTER_LISTS];
static size_t list_count;
static struct arena arena;

static const struct filters *find_or_add(const struct filters *filters)
{
    for (size_t i = 0; i < list_count; i++)
        if (filters_equal(&lists[i], filters))
            return &lists[i];

    if (list_count == MAX_FILTER_LISTS || filters_copy(filters, &arena, &lists[list_count]))
        return NULL;
    return &lists[list_count++];
}

const struct filters *filter_list_of(const struct filters *filters)
{
    lock_take();
    const struct filters *list = find_or_add(filters);
    lock_release();
    return list;
}

#include "h5boost/preload/history/history.h"

#include "base/memory.h"
#include "h5boost/preload/chunks/chunks.h"
#include "model/chunk_key.h"

#include <stdatomic.h>

struct held_chunk {
    TAILQ_ENTRY(held_chunk) link;
    uint64_t number, slot, serial;
    uint64_t unread_bytes; /* it is finished at 0 */
};

static _Atomic uint64_t unseen_calls[UNSEEN_KINDS];

static uint64_t slot_of(const struct held_chunks *held, const struct grid *grid, const uint64_t *at)
{
    return chunk_key(grid_rank(grid), held->key_bits, at) % held->cache.slots;
}

void held_start(struct held_chunks *held, const struct grid *grid, const struct cache *cache)
{
    if (held->capacity > 0)
        return;

    uint64_t keys = 1;
    for (unsigned i = 0; i < grid_rank(grid); i++)
        keys = capped_product(keys, (uint64_t)1 << ceil_log2(grid->counts.dim[i]));

    held->is_exact = true;
    held->cache = *cache;
    key_bits(&grid->layout, held->key_bits);
    held->capacity = cache_capacity(cache, &grid->layout);
    held->has_room_for_all = grid_chunks(grid) <= held->capacity && keys <= cache->slots;
    TAILQ_INIT(&held->chunks);
    for (size_t kind = 0; kind < UNSEEN_KINDS; kind++)
        held->unseen[kind] = unseen_calls[kind];
}

static void drop(struct held_chunks *held, struct held_chunk *chunk)
{
    held->finished -= chunk->unread_bytes == 0;
    map_remove(&held->by_slot, chunk->slot);
    TAILQ_REMOVE(&held->chunks, chunk, link);
    free(chunk);
}

void held_free(struct held_chunks *held)
{
    while (held->by_slot.count > 0)
        drop(held, TAILQ_FIRST(&held->chunks)); /* NOLINT(*Malloc): it takes it off the list */
    map_free(&held->by_slot);
}

void held_lose_track(struct held_chunks *held)
{
    if (held->has_room_for_all)
        return;

    held_free(held);
    held->is_exact = false;
    held->capacity = min_u64(held->capacity, 1);
    held->cache.w0 = 0;
}

void held_note_unseen(enum unseen kind)
{
    unseen_calls[kind]++;
}

void held_allow_for_unseen(struct held_chunks *held)
{
    for (size_t kind = 0; kind < UNSEEN_KINDS; kind++) {
        uint64_t calls = unseen_calls[kind];
        if (held->unseen[kind] == calls)
            continue;

        held->unseen[kind] = calls;
        held_lose_track(held);
        if (kind == UNSEEN_DIRECT_READ)
            held_free(held);
    }
}

static struct held_chunk *find(const struct held_chunks *held, const struct grid *grid,
                               const uint64_t *at)
{
    if (held->by_slot.count == 0)
        return NULL;

    struct held_chunk *chunk = map_get_pointer(&held->by_slot, slot_of(held, grid, at));
    return chunk && chunk->number == grid_number(&grid->counts, at) ? chunk : NULL;
}

/* The first finished one among the oldest share, w0; or else the oldest. */
static struct held_chunk *next_to_go(const struct held_chunks *held)
{
    struct held_chunk *chunk = TAILQ_FIRST(&held->chunks);
    size_t last = (size_t)((double)held->by_slot.count * held->cache.w0);

    for (size_t i = 0; held->finished > 0 && chunk && i <= last; i++) {
        if (chunk->unread_bytes == 0)
            return chunk;
        chunk = TAILQ_NEXT(chunk, link);
    }
    return TAILQ_FIRST(&held->chunks);
}

static struct held_chunk *load(struct held_chunks *held, const struct grid *grid,
                               const uint64_t *at)
{
    uint64_t slot = slot_of(held, grid, at);
    struct held_chunk *occupant = map_get_pointer(&held->by_slot, slot);
    if (occupant)
        drop(held, occupant);

    /* With that w0, HDF5 goes beyond its limit. */
    if (held->by_slot.count >= held->capacity && held->cache.w0 >= 1)
        held_lose_track(held);
    if (held->by_slot.count >= held->capacity)
        drop(held, next_to_go(held));

    struct held_chunk *chunk = memory_new(1, sizeof *chunk);
    uint64_t *value = chunk ? map_at(&held->by_slot, slot) : NULL;
    if (!value) {
        free(chunk);
        held_lose_track(held);
        return NULL;
    }

    *value = (uintptr_t)chunk;
    *chunk = (struct held_chunk){.number = grid_number(&grid->counts, at),
                                 .slot = slot,
                                 .serial = NO_SERIAL,
                                 .unread_bytes = grid->chunk_bytes};
    TAILQ_INSERT_TAIL(&held->chunks, chunk, link);
    return chunk;
}

/* A hit moves it by only one place. */
static void promote(struct held_chunks *held, struct held_chunk *chunk)
{
    struct held_chunk *next = TAILQ_NEXT(chunk, link);
    if (!next)
        return;

    TAILQ_REMOVE(&held->chunks, chunk, link);
    TAILQ_INSERT_AFTER(&held->chunks, next, chunk, link);
}

uint64_t held_visit(struct held_chunks *held, const struct grid *grid, const uint64_t *at,
                    uint64_t bytes)
{
    struct held_chunk *chunk = find(held, grid, at);
    if (chunk)
        promote(held, chunk);
    else if (held->capacity > 0)
        chunk = load(held, grid, at);
    if (!chunk)
        return NO_SERIAL;

    held->finished += chunk->unread_bytes > 0 && chunk->unread_bytes <= bytes;
    chunk->unread_bytes -= min_u64(chunk->unread_bytes, bytes);
    return chunk->serial;
}

void held_note_serial(struct held_chunks *held, const struct grid *grid, const uint64_t *at,
                      uint64_t serial)
{
    struct held_chunk *chunk = find(held, grid, at);

    if (chunk)
        chunk->serial = serial;
}

bool held_has(const struct held_chunks *held, const struct grid *grid, const uint64_t *at)
{
    return find(held, grid, at) != NULL;
}

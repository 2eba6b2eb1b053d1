/* A map from 64-bit keys to 64-bit values, which also serves as a set of numbers. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include "base/numbers.h"

struct map_cell {
    uint64_t key; /* plus one, so that 0 is a free cell */
    uint64_t value;
};

/* A zeroed one is empty. UINT64_MAX cannot be a key. */
struct map {
    struct map_cell *cells;
    size_t count;
    size_t capacity; /* a power of two, or 0 */
};

/* 0 for a key that is not there. */
uint64_t map_get(const struct map *map, uint64_t key);

/* For a map whose values are addresses. A free cell gives NULL. */
static inline void *map_cell_pointer(const struct map_cell *cell)
{
    return (void *)(uintptr_t)cell->value; /* NOLINT(performance-no-int-to-ptr) */
}

static inline void *map_get_pointer(const struct map *map, uint64_t key)
{
    return map_cell_pointer(&(struct map_cell){.value = map_get(map, key)});
}

/* The key's value, added as 0 if need be and valid until the next call; or NULL with the failure
 * recorded. */
uint64_t *map_at(struct map *map, uint64_t key);

/* Accepts a key that is not there. */
void map_remove(struct map *map, uint64_t key);

/* Leaves it empty, and fit for more use. */
void map_free(struct map *map);

/* A set keeps 64 neighbouring numbers in one cell. */
bool set_has(const struct map *set, uint64_t member);

/* 1 for a new member, 0 for one that was there, or -1. */
int set_add(struct map *set, uint64_t member);

#endif

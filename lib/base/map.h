/* A map from 64-bit keys to 64-bit values. A zeroed one is empty. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include "base/numbers.h"

struct map {
    struct map_cell {
        uint64_t key, value;
    } * cells; /* key + 1, so that 0 is a free cell */

    size_t count, capacity;
};

/* 0 for a key that is not there. */
uint64_t map_get(const struct map *map, uint64_t key);
/* The key's value, added as 0 if need be, valid until the next call; or NULL. */
uint64_t *map_at(struct map *map, uint64_t key);
void map_free(struct map *map);

/* The map as a set of numbers, 64 neighbours to a cell. set_add gives 1 for a new member, 0 or -1.
 */
bool set_has(const struct map *set, uint64_t member);
int set_add(struct map *set, uint64_t member);

#endif

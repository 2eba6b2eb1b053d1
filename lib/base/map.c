#include "base/map.h"

#include "base/memory.h"

static struct map_cell *cell_for(const struct map *map, uint64_t key)
{
    for (uint64_t at = mix64(key);; at++) {
        struct map_cell *cell = &map->cells[at & (map->capacity - 1)];
        if (cell->key == key + 1 || !cell->key)
            return cell;
    }
}

uint64_t map_get(const struct map *map, uint64_t key)
{
    return map->count ? cell_for(map, key)->value : 0;
}

uint64_t *map_at(struct map *map, uint64_t key)
{
    if (2 * map->count >= map->capacity) {
        struct map larger = {.count = map->count, .capacity = max_u64(16, 2 * map->capacity)};
        larger.cells = memory_new(larger.capacity, sizeof *larger.cells);
        if (!larger.cells)
            return NULL;
        for (size_t i = 0; i < map->capacity; i++)
            if (map->cells[i].key)
                *cell_for(&larger, map->cells[i].key - 1) = map->cells[i];
        free(map->cells);
        *map = larger;
    }
    struct map_cell *cell = cell_for(map, key);
    map->count += !cell->key;
    cell->key = key + 1;
    return &cell->value;
}

void map_free(struct map *map)
{
    free(map->cells);
    *map = (struct map){0};
}

bool set_has(const struct map *set, uint64_t member)
{
    return (map_get(set, member / 64) >> (member % 64)) & 1;
}

int set_add(struct map *set, uint64_t member)
{
    uint64_t *word = map_at(set, member / 64), bit = (uint64_t)1 << (member % 64);
    if (!word)
        return -1;
    int added = !(*word & bit);
    *word |= bit;
    return added;
}

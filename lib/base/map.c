#include "base/map.h"

#include "base/bits.h"
#include "base/memory.h"

#define FIRST_CAPACITY 16

/* The cell that has the key, or else the free one where it would go. */
static struct map_cell *cell_for(const struct map *map, uint64_t key)
{
    for (uint64_t at = mix64(key);; at++) {
        struct map_cell *cell = &map->cells[at & (map->capacity - 1)];
        if (cell->key == key + 1 || !cell->key)
            return cell;
    }
}

static int grow(struct map *map)
{
    struct map larger = {
        .count = map->count,
        .capacity = max_u64(FIRST_CAPACITY, 2 * map->capacity),
    };
    larger.cells = memory_new(larger.capacity, sizeof *larger.cells);
    if (!larger.cells)
        return -1;

    for (size_t i = 0; i < map->capacity; i++)
        if (map->cells[i].key)
            *cell_for(&larger, map->cells[i].key - 1) = map->cells[i];

    free(map->cells);
    *map = larger;
    return 0;
}

uint64_t map_get(const struct map *map, uint64_t key)
{
    return map->count ? cell_for(map, key)->value : 0;
}

uint64_t *map_at(struct map *map, uint64_t key)
{
    /* Half of the cells stay free, so that a search is short. */
    if (2 * map->count >= map->capacity && grow(map))
        return NULL;

    struct map_cell *cell = cell_for(map, key);
    if (!cell->key) {
        cell->key = key + 1;
        map->count++;
    }
    return &cell->value;
}

void map_remove(struct map *map, uint64_t key)
{
    struct map_cell *cell = map->count ? cell_for(map, key) : NULL;
    if (!cell || !cell->key)
        return;

    *cell = (struct map_cell){0};
    map->count--;

    /* The gap would end a search for the cells after it, so each of those is put in again. */
    for (size_t at = (size_t)(cell - map->cells) + 1;; at++) {
        struct map_cell *later = &map->cells[at & (map->capacity - 1)];
        struct map_cell moved = *later;
        if (!moved.key)
            return;

        *later = (struct map_cell){0};
        *cell_for(map, moved.key - 1) = moved;
    }
}

void map_free(struct map *map)
{
    free(map->cells);
    *map = (struct map){0};
}

bool set_has(const struct map *set, uint64_t member)
{
    uint64_t word = map_get(set, member / BITS_PER_WORD);

    return bit_at(&word, member % BITS_PER_WORD);
}

int set_add(struct map *set, uint64_t member)
{
    uint64_t *word = map_at(set, member / BITS_PER_WORD);
    if (!word)
        return -1;
    if (*word & bit_mask(member))
        return 0;

    *word |= bit_mask(member);
    return 1;
}

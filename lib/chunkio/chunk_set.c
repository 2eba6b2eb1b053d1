#include "chunkio/chunk_set.h"

#include "base/bits.h"
#include "base/memory.h"

/* The members among 64 neighbouring numbers. There is at least one. */
struct chunk_word {
    uint64_t first_number;
    uint64_t bits;
    uint64_t members_before;
};

static int by_first_number(const void *left, const void *right)
{
    const struct chunk_word *a = left;
    const struct chunk_word *b = right;

    return (a->first_number > b->first_number) - (a->first_number < b->first_number);
}

int chunk_set_take(struct chunk_set *set, struct map *numbers)
{
    *set = (struct chunk_set){.words = memory_new(numbers->count, sizeof *set->words)};

    for (size_t i = 0; set->words && i < numbers->capacity; i++) {
        const struct map_cell *cell = &numbers->cells[i];
        if (cell->key != 0)
            set->words[set->word_count++] = (struct chunk_word){
                .first_number = (cell->key - 1) * BITS_PER_WORD, .bits = cell->value};
    }
    map_free(numbers);
    if (!set->words)
        return -1;

    qsort(set->words, set->word_count, sizeof *set->words, by_first_number);
    for (size_t i = 0; i < set->word_count; i++) {
        set->words[i].members_before = set->count;
        set->count += count_set_bits(set->words[i].bits);
    }
    return 0;
}

static int add_overlapped(struct map *numbers, const struct grid *grid, const struct box *box)
{
    struct overlap overlap;

    overlap_start(&overlap, grid, box);
    do {
        if (set_add(numbers, grid_number(&grid->counts, overlap.at)) < 0)
            return -1;
    } while (overlap_step(&overlap, overlap.rank));
    return 0;
}

int chunk_set_project(const struct chunk_set *set, const struct grid *grid,
                      const struct grid *other_grid, struct chunk_set *projected)
{
    if (set->count == grid_chunks(grid)) {
        *projected = chunk_set_all(other_grid);
        return 0;
    }

    struct map numbers = {0};
    for (uint64_t n = chunk_set_next(set, 0); n != NO_CHUNK; n = chunk_set_next(set, n + 1)) {
        struct box box;
        grid_box(grid, n, &box);
        if (add_overlapped(&numbers, other_grid, &box)) {
            map_free(&numbers);
            return -1;
        }
    }
    return chunk_set_take(projected, &numbers);
}

/* The index of the first word that does not end before the number. */
static size_t find_word(const struct chunk_set *set, uint64_t number)
{
    size_t low = 0;
    size_t high = set->word_count;

    while (low < high) {
        size_t middle = (low + high) / 2;
        if (set->words[middle].first_number + BITS_PER_WORD <= number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint64_t chunk_set_next(const struct chunk_set *set, uint64_t number)
{
    if (!set->words)
        return number < set->count ? number : NO_CHUNK;

    for (size_t i = find_word(set, number); i < set->word_count; i++) {
        const struct chunk_word *word = &set->words[i];
        uint64_t bits = word->bits;

        if (word->first_number <= number)
            bits &= ~(bit_mask(number) - 1);
        if (bits != 0)
            return word->first_number + lowest_set_bit(bits);
    }
    return NO_CHUNK;
}

uint64_t chunk_set_index(const struct chunk_set *set, uint64_t member)
{
    if (!set->words)
        return member;

    const struct chunk_word *word = &set->words[find_word(set, member)];
    return word->members_before + count_set_bits(word->bits & (bit_mask(member) - 1));
}

uint64_t chunk_set_member(const struct chunk_set *set, uint64_t index)
{
    if (!set->words)
        return index;

    size_t low = 0;
    size_t high = set->word_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (set->words[middle].members_before <= index)
            low = middle;
        else
            high = middle;
    }

    uint64_t bits = set->words[low].bits;
    for (uint64_t passed = set->words[low].members_before; passed < index; passed++)
        bits &= bits - 1;
    return set->words[low].first_number + lowest_set_bit(bits);
}

int chunk_set_each_in(const struct chunk_set *set, const struct grid *grid, const struct box *box,
                      int (*each)(void *context, uint64_t number), void *context)
{
    struct overlap overlap;
    overlap_start(&overlap, grid, box);
    unsigned last_axis = overlap.rank - 1;

    do {
        uint64_t first = grid_number(&grid->counts, overlap.at);
        uint64_t last = first + overlap.last[last_axis] - overlap.first[last_axis];

        for (uint64_t n = chunk_set_next(set, first); n <= last; n = chunk_set_next(set, n + 1)) {
            int result = each(context, n);
            if (result != 0)
                return result;
        }
    } while (overlap_step(&overlap, last_axis));
    return 0;
}

void chunk_set_free(struct chunk_set *set)
{
    free(set->words);
    *set = (struct chunk_set){0};
}

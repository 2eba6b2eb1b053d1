#include "codec/value_sum.h"

#include <pthread.h>
#include <string.h>

/* A word's key is the product of one for its block, and one from a table for its place in that. */
#define BLOCK_WORDS 1024

static uint32_t key_table[BLOCK_WORDS];

static void fill_key_table(void)
{
    for (size_t i = 0; i < BLOCK_WORDS; i++)
        key_table[i] = (uint32_t)mix64(~i) | 1;
}

int value_summer_make(struct value_summer *summer, const struct shape *shape, size_t element_bytes,
                      const void *fill, struct arena *arena)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_key_table);

    size_t word_bytes = sizeof(uint32_t);
    while (element_bytes % word_bytes != 0)
        word_bytes /= 2;

    size_t period_bytes = fill ? element_bytes : word_bytes;
    size_t fill_bytes = period_bytes + BLOCK_WORDS * word_bytes;
    uint8_t *repeated = arena_new(arena, fill_bytes, 1);
    if (!repeated)
        return -1;
    elements_fill(repeated, fill_bytes, fill, element_bytes);

    *summer = (struct value_summer){
        .dataset_strides = strides_of(shape, element_bytes / word_bytes),
        .word_bytes = word_bytes,
        .keys = key_table,
        .fill = repeated,
        .fill_period_bytes = period_bytes,
    };
    return 0;
}

ALWAYS_INLINE uint32_t word_at(const uint8_t *bytes, size_t index, size_t word_bytes)
{
    if (word_bytes == sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, bytes + index * sizeof word, sizeof word);
        return word;
    }
    if (word_bytes == sizeof(uint16_t)) {
        uint16_t word;
        memcpy(&word, bytes + index * sizeof word, sizeof word);
        return word;
    }
    return bytes[index];
}

/* Of a run of whole elements, whose first word has that place in the dataset. */
ALWAYS_INLINE uint64_t sum_run(const struct value_summer *summer, const uint8_t *run, size_t words,
                               uint64_t place, size_t word_bytes)
{
    const uint8_t *fill = summer->fill;
    uint64_t sum = 0;

    for (size_t done = 0;;) {
        const uint32_t *keys = summer->keys + place % BLOCK_WORDS;
        size_t count = min_u64(words - done, BLOCK_WORDS - place % BLOCK_WORDS);

        uint64_t block_sum = 0;
        for (size_t i = 0; i < count; i++) {
            uint32_t word = word_at(run, done + i, word_bytes) ^ word_at(fill, i, word_bytes);
            block_sum += (uint64_t)word * keys[i];
        }
        sum += block_sum * (mix64(place / BLOCK_WORDS) | 1);

        done += count;
        if (done == words)
            return sum;

        place += count;
        fill = summer->fill + done * word_bytes % summer->fill_period_bytes;
    }
}

ALWAYS_INLINE uint64_t sum_box(const struct value_summer *summer, const struct box *box,
                               const uint8_t *elements, const struct strides *strides,
                               size_t word_bytes)
{
    const size_t *word_strides = summer->dataset_strides.bytes;
    unsigned last = box->size.rank - 1;
    size_t run_words = box->size.dim[last] * word_strides[last];

    uint64_t place = 0;
    for (unsigned i = 0; i <= last; i++)
        place += box->start[i] * word_strides[i];

    uint64_t at[MAX_RANK];
    memset(at, 0, last * sizeof *at);

    uint64_t sum = 0;
    size_t offset = 0;
    for (;;) {
        sum += sum_run(summer, elements + offset, run_words, place, word_bytes);

        unsigned axis = last;
        while (axis > 0 && ++at[axis - 1] == box->size.dim[axis - 1]) {
            axis--;
            offset -= (at[axis] - 1) * strides->bytes[axis];
            place -= (at[axis] - 1) * word_strides[axis];
            at[axis] = 0;
        }
        if (axis == 0)
            return sum;

        offset += strides->bytes[axis - 1];
        place += word_strides[axis - 1];
    }
}

uint64_t value_sum(const struct value_summer *summer, const struct box *box,
                   const uint8_t *elements, const struct strides *strides)
{
    if (summer->word_bytes == sizeof(uint32_t))
        return sum_box(summer, box, elements, strides, sizeof(uint32_t));
    if (summer->word_bytes == sizeof(uint16_t))
        return sum_box(summer, box, elements, strides, sizeof(uint16_t));
    return sum_box(summer, box, elements, strides, 1);
}

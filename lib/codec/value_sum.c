#include "codec/value_sum.h"

#include "codec/vectors.h"

#include <pthread.h>
#include <string.h>

/* A word's key is the product of three: of its row, of its block within that, and of its place in
 * the block. Two have 32 bits, so vectors can multiply by either, whichever changes more often. */
#define BLOCK_WORDS 1024

/* Rows that are at most so long are summed down their columns, if they are at least so many. */
#define MOST_NARROW_WORDS 64
#define LEAST_NARROW_ROWS 8

static uint32_t place_keys[BLOCK_WORDS];

static void fill_place_keys(void)
{
    for (size_t i = 0; i < BLOCK_WORDS; i++)
        place_keys[i] = (uint32_t)mix64(~i) | 1;
}

static uint64_t block_key(uint64_t column)
{
    return mix64(column / BLOCK_WORDS) | 1;
}

static uint32_t row_key(uint64_t row)
{
    return (uint32_t)mix64(row ^ MAX_SIZE) | 1;
}

int value_summer_make(struct value_summer *summer, const struct shape *shape, size_t element_bytes,
                      const void *fill, struct arena *arena)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_place_keys);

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
        .shape = *shape,
        .element_words = element_bytes / word_bytes,
        .word_bytes = word_bytes,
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

/* Of whole elements, from that column of words on. It lacks the row's key. */
ALWAYS_INLINE uint64_t sum_row(const struct value_summer *summer, const uint8_t *row, size_t words,
                               uint64_t column, size_t word_bytes)
{
    uint64_t sum = 0;

    for (size_t done = 0; done < words;) {
        const uint8_t *fill =
            summer->fill + (done ? done * word_bytes % summer->fill_period_bytes : 0);
        const uint32_t *keys = place_keys + column % BLOCK_WORDS;
        size_t count = min_u64(words - done, BLOCK_WORDS - column % BLOCK_WORDS);

        uint64_t block_sum = 0;
        for (size_t i = 0; i < count; i++) {
            uint32_t word = word_at(row, done + i, word_bytes) ^ word_at(fill, i, word_bytes);
            block_sum += (uint64_t)word * keys[i];
        }

        sum += block_sum * block_key(column);
        done += count;
        column += count;
    }
    return sum;
}

/* Rows that follow each other in the dataset. */
struct rows {
    const uint8_t *bytes;
    size_t count, step_bytes;
    uint64_t first;
};

#define ROWS_AT_ONCE 4

ALWAYS_INLINE void add_columns(uint64_t *restrict columns, const uint8_t *restrict fill,
                               struct rows rows, size_t words, size_t at_once, size_t word_bytes)
{
    for (size_t row = 0; row < rows.count; row += at_once) {
        const uint8_t *bytes = rows.bytes + row * rows.step_bytes;
        uint32_t keys[ROWS_AT_ONCE];
#pragma GCC unroll 4
        for (size_t k = 0; k < at_once; k++)
            keys[k] = row_key(rows.first + row + k);

        for (size_t i = 0; i < words; i++) {
#pragma GCC unroll 4
            for (size_t k = 0; k < at_once; k++)
                columns[i] +=
                    (uint64_t)keys[k] * (word_at(bytes + k * rows.step_bytes, i, word_bytes) ^
                                         word_at(fill, i, word_bytes));
        }
    }
}

ALWAYS_INLINE void add_narrow_rows(uint64_t *columns, const uint8_t *fill, struct rows rows,
                                   size_t words, size_t word_bytes)
{
    size_t done = rows.count - rows.count % ROWS_AT_ONCE;
    struct rows rest = {rows.bytes + done * rows.step_bytes, rows.count - done, rows.step_bytes,
                        rows.first + done};

    rows.count = done;
    add_columns(columns, fill, rows, words, ROWS_AT_ONCE, word_bytes);
    add_columns(columns, fill, rest, words, 1, word_bytes);
}

/* The box's rows along its last axis but one, at that place along those before. */
static struct rows rows_at(const struct value_summer *summer, const struct box *box,
                           const uint8_t *elements, const struct strides *strides,
                           const uint64_t *at)
{
    struct rows rows = {elements, .count = 1};

    for (unsigned i = 0; i + 1 < box->size.rank; i++) {
        rows.bytes += at[i] * strides->bytes[i];
        rows.first = rows.first * summer->shape.dim[i] + box->start[i] + at[i];
        rows.count = box->size.dim[i];
        rows.step_bytes = strides->bytes[i];
    }
    return rows;
}

ALWAYS_INLINE uint64_t sum_box(const struct value_summer *summer, const struct box *box,
                               const uint8_t *elements, const struct strides *strides,
                               size_t word_bytes)
{
    unsigned last = box->size.rank - 1;
    size_t words = box->size.dim[last] * summer->element_words;
    uint64_t column = box->start[last] * summer->element_words;
    bool is_narrow = words <= MOST_NARROW_WORDS &&
                     shape_elements(&box->size) >= LEAST_NARROW_ROWS * box->size.dim[last];

    uint64_t columns[MOST_NARROW_WORDS];
    memset(columns, 0, is_narrow ? words * sizeof *columns : 0);

    struct shape outer;
    uint64_t at[MAX_RANK];
    outer.rank = last > 0 ? last - 1 : 0;
    memcpy(outer.dim, box->size.dim, outer.rank * sizeof *outer.dim);
    memset(at, 0, last * sizeof *at);

    uint64_t sum = 0;
    do {
        struct rows rows = rows_at(summer, box, elements, strides, at);
        if (is_narrow)
            add_narrow_rows(columns, summer->fill, rows, words, word_bytes);
        for (size_t i = 0; !is_narrow && i < rows.count; i++)
            sum += row_key(rows.first + i) *
                   sum_row(summer, rows.bytes + i * rows.step_bytes, words, column, word_bytes);
    } while (shape_step(&outer, at));

    for (size_t i = 0; is_narrow && i < words; i++)
        sum += columns[i] * place_keys[(column + i) % BLOCK_WORDS] * block_key(column + i);
    return sum;
}

ALWAYS_INLINE uint64_t sum_words(const struct value_summer *summer, const struct box *box,
                                 const uint8_t *elements, const struct strides *strides)
{
    if (summer->word_bytes == sizeof(uint32_t))
        return sum_box(summer, box, elements, strides, sizeof(uint32_t));
    if (summer->word_bytes == sizeof(uint16_t))
        return sum_box(summer, box, elements, strides, sizeof(uint16_t));
    return sum_box(summer, box, elements, strides, 1);
}

VECTORISED(put_sum,
           (uint64_t * sum, const struct value_summer *summer, const struct box *box,
            const uint8_t *elements, const struct strides *strides),
           (sum, summer, box, elements, strides), *sum = sum_words(summer, box, elements, strides))

uint64_t value_sum(const struct value_summer *summer, const struct box *box,
                   const uint8_t *elements, const struct strides *strides)
{
    uint64_t sum;

    put_sum(&sum, summer, box, elements, strides);
    return sum;
}

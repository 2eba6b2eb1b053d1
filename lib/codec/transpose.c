#include "codec/transpose.h"

#include "base/numbers.h"
#include "codec/vectors.h"

#include <limits.h>
#include <string.h>

/* Elements are turned a tile at a time. With both its sides constant, compilers make vector code of
 * that for any processor. */
#define TILE_ELEMENTS 64
#define MOST_TILED_BYTES 8

ALWAYS_INLINE void split_tile(uint8_t *restrict planes, const uint8_t *restrict elements,
                              size_t count, size_t element_bytes)
{
    uint8_t tile[MOST_TILED_BYTES][TILE_ELEMENTS];

    for (size_t i = 0; i < TILE_ELEMENTS; i++) {
#pragma GCC unroll 8
        for (size_t byte = 0; byte < element_bytes; byte++)
            tile[byte][i] = elements[i * element_bytes + byte];
    }
    for (size_t byte = 0; byte < element_bytes; byte++)
        memcpy(planes + byte * count, tile[byte], TILE_ELEMENTS);
}

ALWAYS_INLINE void join_tile(uint8_t *restrict elements, const uint8_t *restrict planes,
                             size_t count, size_t element_bytes)
{
    for (size_t i = 0; i < TILE_ELEMENTS; i++) {
#pragma GCC unroll 8
        for (size_t byte = 0; byte < element_bytes; byte++)
            elements[i * element_bytes + byte] = planes[byte * count + i];
    }
}

/* Gives the number of elements that whole tiles covered. */
ALWAYS_INLINE size_t turn_tiles(uint8_t *restrict out, const uint8_t *restrict in, size_t count,
                                size_t element_bytes, bool splits)
{
    size_t done = 0;

    for (; done + TILE_ELEMENTS <= count; done += TILE_ELEMENTS) {
        if (splits)
            split_tile(out + done, in + done * element_bytes, count, element_bytes);
        else
            join_tile(out + done * element_bytes, in + done, count, element_bytes);
    }
    return done;
}

ALWAYS_INLINE void turn(uint8_t *restrict out, struct span in, size_t element_bytes, bool splits)
{
    size_t count = in.size / element_bytes;
    size_t done = 0;

    if (element_bytes == sizeof(uint16_t))
        done = turn_tiles(out, in.bytes, count, sizeof(uint16_t), splits);
    else if (element_bytes == sizeof(uint32_t))
        done = turn_tiles(out, in.bytes, count, sizeof(uint32_t), splits);
    else if (element_bytes == sizeof(uint64_t))
        done = turn_tiles(out, in.bytes, count, sizeof(uint64_t), splits);

    for (; done < count; done += TILE_ELEMENTS) {
        size_t end = min_u64(done + TILE_ELEMENTS, count);

        for (size_t byte = 0; byte < element_bytes; byte++) {
            for (size_t i = done; i < end; i++) {
                size_t in_element = i * element_bytes + byte;
                size_t in_plane = byte * count + i;
                out[splits ? in_plane : in_element] = in.bytes[splits ? in_element : in_plane];
            }
        }
    }

    size_t whole_bytes = count * element_bytes;
    memcpy(out + whole_bytes, in.bytes + whole_bytes, in.size - whole_bytes);
}

VECTORISED(split_bytes, (uint8_t * out, struct span in, size_t element_bytes),
           (out, in, element_bytes), turn(out, in, element_bytes, true))
VECTORISED(join_bytes, (uint8_t * out, struct span in, size_t element_bytes),
           (out, in, element_bytes), turn(out, in, element_bytes, false))

void shuffle_bytes(uint8_t *out, struct span in, size_t element_bytes)
{
    split_bytes(out, in, element_bytes);
}

void unshuffle_bytes(uint8_t *out, struct span in, size_t element_bytes)
{
    join_bytes(out, in, element_bytes);
}

/* Bits are shuffled in three steps: the bytes, into planes; each plane again, as if it had elements
 * of eight bytes, into eight rows; and then the bits of the eight bytes in each column. */

ALWAYS_INLINE void swap_bits(uint64_t *low, uint64_t *high, unsigned distance, uint64_t mask)
{
    uint64_t differing = ((*low >> distance) ^ *high) & mask;

    *high ^= differing;
    *low ^= differing << distance;
}

/* Bit b of row r becomes bit r of row b, in each of so many columns. */
ALWAYS_INLINE void turn_columns(uint8_t *restrict out, size_t out_step, const uint8_t *restrict in,
                                size_t in_step, size_t columns)
{
    const uint64_t masks[] = {0x5555555555555555U, 0x3333333333333333U, 0x0f0f0f0f0f0f0f0fU};
    uint64_t rows[CHAR_BIT] = {0};

#pragma GCC unroll 8
    for (size_t row = 0; row < CHAR_BIT; row++)
        memcpy(&rows[row], in + row * in_step, columns);

#pragma GCC unroll 3
    for (unsigned step = 0; step < COUNT_OF(masks); step++) {
#pragma GCC unroll 8
        for (unsigned row = 0; row < CHAR_BIT; row++)
            if (!(row >> step & 1))
                swap_bits(&rows[row], &rows[row + (1U << step)], 1U << step, masks[step]);
    }

#pragma GCC unroll 8
    for (size_t row = 0; row < CHAR_BIT; row++)
        memcpy(out + row * out_step, &rows[row], columns);
}

ALWAYS_INLINE void turn_rows(uint8_t *restrict out, size_t out_step, const uint8_t *restrict in,
                             size_t in_step, size_t columns)
{
    size_t words = columns / sizeof(uint64_t);
    size_t done = words * sizeof(uint64_t);

    INDEPENDENT_ITERATIONS
    for (size_t i = 0; i < words; i++)
        turn_columns(out + i * sizeof(uint64_t), out_step, in + i * sizeof(uint64_t), in_step,
                     sizeof(uint64_t));
    if (done < columns)
        turn_columns(out + done, out_step, in + done, in_step, columns - done);
}

/* A few columns at a time, which stay in the nearest cache between the steps. */
#define COLUMNS_AT_ONCE 512

ALWAYS_INLINE void turn_plane(uint8_t *out, const uint8_t *in, size_t row_bytes, bool splits)
{
    uint8_t rows[CHAR_BIT * COLUMNS_AT_ONCE];

    for (size_t done = 0; done < row_bytes; done += COLUMNS_AT_ONCE) {
        size_t columns = min_u64(COLUMNS_AT_ONCE, row_bytes - done);
        if (splits) {
            turn(rows, (struct span){in + CHAR_BIT * done, CHAR_BIT * columns}, CHAR_BIT, true);
            turn_rows(out + done, row_bytes, rows, columns, columns);
        } else {
            turn_rows(rows, columns, in + done, row_bytes, columns);
            turn(out + CHAR_BIT * done, (struct span){rows, CHAR_BIT * columns}, CHAR_BIT, false);
        }
    }
}

VECTORISED(split_plane, (uint8_t * out, const uint8_t *in, size_t row_bytes), (out, in, row_bytes),
           turn_plane(out, in, row_bytes, true))
VECTORISED(join_plane, (uint8_t * out, const uint8_t *in, size_t row_bytes), (out, in, row_bytes),
           turn_plane(out, in, row_bytes, false))

void shuffle_bits(uint8_t *out, struct span in, size_t element_bytes, uint8_t *spare)
{
    size_t count = in.size / element_bytes;

    if (element_bytes > 1)
        split_bytes(spare, in, element_bytes);
    for (size_t at = 0; at < in.size; at += count)
        split_plane(out + at, (element_bytes > 1 ? spare : in.bytes) + at, count / CHAR_BIT);
}

void unshuffle_bits(uint8_t *out, struct span in, size_t element_bytes, uint8_t *spare)
{
    size_t count = in.size / element_bytes;

    for (size_t at = 0; at < in.size; at += count)
        join_plane((element_bytes > 1 ? spare : out) + at, in.bytes + at, count / CHAR_BIT);
    if (element_bytes > 1)
        join_bytes(out, (struct span){spare, in.size}, element_bytes);
}

#include "codec/shuffle.h"

#include "base/numbers.h"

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

void shuffle(uint8_t *out, struct span in, size_t element_bytes)
{
    turn(out, in, element_bytes, true);
}

void unshuffle(uint8_t *out, struct span in, size_t element_bytes)
{
    turn(out, in, element_bytes, false);
}

/* Numbers in as few bytes as they need. */
#ifndef BASE_LEB128_H
#define BASE_LEB128_H

#include "base/numbers.h"

/* A number is unsigned LEB128: seven bits to a byte, lowest first, and a top bit that says that
 * more follow. */
#define NUMBER_DIGIT_BITS 7
#define NUMBER_DIGIT_MASK 0x7f
#define NUMBER_CONTINUES 0x80
#define MAX_NUMBER_BYTES 10

/* Writes at most MAX_NUMBER_BYTES. Returns the end. */
static inline uint8_t *put_number(uint8_t *at, uint64_t number)
{
    for (; number >= NUMBER_CONTINUES; number >>= NUMBER_DIGIT_BITS)
        *at++ = (uint8_t)(number | NUMBER_CONTINUES);
    *at++ = (uint8_t)number;
    return at;
}

/* The bytes that are still to be read. */
struct cursor {
    const uint8_t *at;
    const uint8_t *end;
    bool bad;
};

/* Reading past the end, or a number past `most`, gives 0 and sets `bad`. */
static inline uint64_t take_number(struct cursor *cursor, uint64_t most)
{
    uint64_t number = 0;

    for (unsigned shift = 0; cursor->at < cursor->end && shift < 64; shift += NUMBER_DIGIT_BITS) {
        uint8_t byte = *cursor->at++;

        number |= (uint64_t)(byte & NUMBER_DIGIT_MASK) << shift;
        if (byte >= NUMBER_CONTINUES)
            continue;
        if (number > most)
            break;
        return number;
    }

    cursor->bad = true;
    return 0;
}

#endif

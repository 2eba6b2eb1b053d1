/* The sizes that codecs put before their data. */
#ifndef CODEC_FRAMING_H
#define CODEC_FRAMING_H

#include "base/buffer.h"
#include "codec/filter.h"

#include <limits.h>
#include <stdbool.h>

/* The LZ4 filter and bitshuffle frame their blocks alike, in big-endian numbers: the plain size of
 * the chunk and that of a block, and then each block after its stored size. */
#define TOTAL_SIZE_BYTES 8
#define BLOCK_SIZE_BYTES 4

/* Gives the place after it. */
static inline uint8_t *put_big_endian(uint8_t *out, uint64_t value, size_t bytes)
{
    for (size_t i = bytes; i-- > 0; value >>= CHAR_BIT)
        out[i] = (uint8_t)value;
    return out + bytes;
}

/* These take something off the start of `in`, and are false if it is too short for that. */

static inline bool take_bytes(struct span *in, uint64_t size, struct span *taken)
{
    if (size > in->size)
        return false;

    *taken = (struct span){in->bytes, size};
    *in = (struct span){in->bytes + size, in->size - size};
    return true;
}

static inline bool take_big_endian(struct span *in, size_t bytes, uint64_t *value)
{
    struct span number;
    if (!take_bytes(in, bytes, &number))
        return false;

    *value = 0;
    for (size_t i = 0; i < bytes; i++)
        *value = *value << CHAR_BIT | number.bytes[i];
    return true;
}

static inline bool take_block(struct span *in, struct span *block)
{
    uint64_t size;

    return take_big_endian(in, BLOCK_SIZE_BYTES, &size) && take_bytes(in, size, block);
}

static inline uint64_t blocks_stated_bytes(const struct filter *filter, struct span stored)
{
    uint64_t bytes;
    (void)filter;

    return take_big_endian(&stored, TOTAL_SIZE_BYTES, &bytes) ? bytes : 0;
}

/* Smaller blocks could grow by more than the coder has room for, so they are left to the plugin. */
#define LEAST_BLOCK_BYTES 256

/* One block of LZ4, which is there only if lz4_is_there. The first gives the size of what it has
 * put into `out`, or 0 if there was no room. The second is false unless it makes just that size. */
bool lz4_is_there(void);
size_t lz4_encode_block(struct span in, uint8_t *out, size_t room);
bool lz4_decode_block(struct span in, uint8_t *out, size_t size);

#endif

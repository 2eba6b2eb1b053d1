/* The HDF Group's LZ4 filter. A block that LZ4 cannot shorten is stored as it is. */
#include "codec/codec.h"
#include "codec/framing.h"

#include <string.h>

/* The second parameter, a number of threads, means nothing to the format. */
enum { BLOCK_BYTES_AT, PARAMETERS = 2 };

#define USUAL_BLOCK_BYTES GIB

#ifdef LZ4_LIBRARY
#include "codec/library.h"

#include <lz4.h>

#define FUNCTIONS(X) X(LZ4_compress_default) X(LZ4_decompress_safe)
CODEC_LIBRARY(lz4, LZ4_LIBRARY, FUNCTIONS)

bool lz4_is_there(void)
{
    return has_lz4();
}

size_t lz4_encode_block(struct span in, uint8_t *out, size_t room)
{
    return (size_t)loaded_LZ4_compress_default((const char *)in.bytes, (char *)out, (int)in.size,
                                               (int)min_u64(room, INT_MAX));
}

bool lz4_decode_block(struct span in, uint8_t *out, size_t size)
{
    return in.size <= INT_MAX && size <= INT_MAX &&
           loaded_LZ4_decompress_safe((const char *)in.bytes, (char *)out, (int)in.size,
                                      (int)size) == (int)size;
}
#else
bool lz4_is_there(void)
{
    return false;
}

size_t lz4_encode_block(struct span in, uint8_t *out, size_t room)
{
    (void)in, (void)out, (void)room;
    return 0;
}

bool lz4_decode_block(struct span in, uint8_t *out, size_t size)
{
    (void)in, (void)out, (void)size;
    return false;
}
#endif

static size_t block_bytes_of(const struct filter *filter)
{
    unsigned bytes = parameter_or(filter, BLOCK_BYTES_AT, 0);

    return bytes > 0 ? bytes : USUAL_BLOCK_BYTES;
}

static bool handles(const struct filter *filter)
{
    size_t block_bytes = block_bytes_of(filter);

    return filter->parameter_count <= PARAMETERS && block_bytes >= LEAST_BLOCK_BYTES &&
           block_bytes <= USUAL_BLOCK_BYTES && lz4_is_there();
}

static int encode(struct coding *coding)
{
    struct span in = coding->in;
    if (in.size > INT_MAX)
        return CODING_DECLINED;

    size_t block_bytes = min_u64(block_bytes_of(coding->filter), in.size);
    uint8_t *out = put_big_endian(coding->out, in.size, TOTAL_SIZE_BYTES);
    out = put_big_endian(out, block_bytes, BLOCK_SIZE_BYTES);

    for (struct span block;
         in.size > 0 && take_bytes(&in, min_u64(block_bytes, in.size), &block);) {
        /* LZ4 is quicker with ample room. */
        uint8_t *data = out + BLOCK_SIZE_BYTES;
        size_t size = lz4_encode_block(block, data, (size_t)(coding->out + coding->room - data));
        if (size == 0 || size >= block.size) {
            memcpy(data, block.bytes, block.size);
            size = block.size;
        }
        out = put_big_endian(out, size, BLOCK_SIZE_BYTES) + size;
    }

    coding->result.size = (size_t)(out - coding->out);
    return 0;
}

static bool decode_blocks(struct coding *coding)
{
    struct span in = coding->in;
    uint64_t total, block_bytes;
    if (!take_big_endian(&in, TOTAL_SIZE_BYTES, &total) ||
        !take_big_endian(&in, BLOCK_SIZE_BYTES, &block_bytes) || total > coding->room ||
        block_bytes == 0)
        return false;

    for (size_t done = 0; done < total; done += block_bytes) {
        size_t size = min_u64(block_bytes, total - done);
        struct span block;
        if (!take_block(&in, &block))
            return false;

        if (block.size == size)
            memcpy(coding->out + done, block.bytes, size);
        else if (!lz4_decode_block(block, coding->out + done, size))
            return false;
    }

    coding->result.size = total;
    return true;
}

static int decode(struct coding *coding)
{
    return decode_blocks(coding) ? 0 : fail("its lz4 blocks are not valid");
}

const struct codec_functions lz4_functions = {
    .handles = handles,
    .encode = encode,
    .decode = decode,
    .stated_bytes = blocks_stated_bytes,
};

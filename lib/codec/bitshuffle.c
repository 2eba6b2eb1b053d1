/* bitshuffle, alone or with LZ4 or zstd. It works on blocks of a multiple of eight elements. Up to
 * seven that are left over follow as they are. With no compression there is no framing either. */
#include "codec/codec.h"
#include "codec/framing.h"
#include "codec/transpose.h"
#include "codec/zstd_frames.h"

#include <string.h>

enum { MAJOR_AT, MINOR_AT, ELEMENT_BYTES_AT, BLOCK_AT, VARIANT_AT, LEVEL_AT, PARAMETERS };

enum variant { ALONE = 0, WITH_LZ4 = 2, WITH_ZSTD = 3 };

#define MINOR_VERSION 4

/* The block that a size of 0 stands for. */
#define USUAL_BLOCK_BYTES (8 * KIB)
#define LEAST_USUAL_ELEMENTS 128

#define MOST_BLOCK_BYTES GIB

/* A chunk that is being worked through. */
struct blocks {
    struct coding *coding;
    enum variant variant;
    size_t element_bytes;
    size_t block_bytes;
    size_t shuffled_bytes; /* of all the blocks */
    uint8_t *bits, *spare; /* a block each */
};

static uint64_t block_bytes_for(uint64_t elements, uint64_t element_bytes)
{
    if (elements == 0)
        elements =
            max_u64(LEAST_USUAL_ELEMENTS, USUAL_BLOCK_BYTES / element_bytes / CHAR_BIT * CHAR_BIT);
    return elements * element_bytes;
}

static uint64_t asked_block_bytes(const struct filter *filter)
{
    return block_bytes_for(parameter_or(filter, BLOCK_AT, 0), filter->parameters[ELEMENT_BYTES_AT]);
}

static void complete(struct parameters *parameters, const struct chunk_form *form)
{
    parameters_set(parameters, MINOR_AT, MINOR_VERSION);
    parameters_set(parameters, ELEMENT_BYTES_AT, form->element_bytes);
}

static bool handles(const struct filter *filter)
{
    if (filter->parameter_count > PARAMETERS || parameter_or(filter, ELEMENT_BYTES_AT, 0) == 0 ||
        filter->parameters[MAJOR_AT] != 0 || parameter_or(filter, BLOCK_AT, 0) % CHAR_BIT != 0)
        return false;

    uint64_t block_bytes = asked_block_bytes(filter);
    if (block_bytes < LEAST_BLOCK_BYTES || block_bytes > MOST_BLOCK_BYTES)
        return false;

    unsigned variant = parameter_or(filter, VARIANT_AT, ALONE);
    return variant == ALONE || variant == WITH_ZSTD || (variant == WITH_LZ4 && lz4_is_there());
}

static int begin(struct blocks *blocks, struct coding *coding, size_t total, size_t block_bytes)
{
    size_t element_bytes = coding->filter->parameters[ELEMENT_BYTES_AT];
    size_t shuffled_bytes = total - total % (CHAR_BIT * element_bytes);

    block_bytes = min_u64(block_bytes, shuffled_bytes);
    uint8_t *scratch = buffer_renew(&coding->coder->scratch, 2 * block_bytes);
    if (!scratch)
        return -1;

    *blocks = (struct blocks){
        .coding = coding,
        .variant = parameter_or(coding->filter, VARIANT_AT, ALONE),
        .element_bytes = element_bytes,
        .block_bytes = block_bytes,
        .shuffled_bytes = shuffled_bytes,
        .bits = scratch,
        .spare = scratch + block_bytes,
    };
    return 0;
}

/* Gives the place after it, or NULL. */
static uint8_t *encode_block(const struct blocks *blocks, struct span block, uint8_t *out)
{
    const struct coding *coding = blocks->coding;
    shuffle_bits(blocks->variant == ALONE ? out : blocks->bits, block, blocks->element_bytes,
                 blocks->spare);
    if (blocks->variant == ALONE)
        return out + block.size;

    struct span bits = {blocks->bits, block.size};
    uint8_t *data = out + BLOCK_SIZE_BYTES;
    size_t size = (size_t)(coding->out + coding->room - data);
    if (blocks->variant == WITH_LZ4)
        size = lz4_encode_block(bits, data, size);
    else if (zstd_encode(coding->coder, (int)parameter_or(coding->filter, LEVEL_AT, 0), bits, data,
                         &size))
        return NULL;

    return put_big_endian(out, size, BLOCK_SIZE_BYTES) + size;
}

static int encode(struct coding *coding)
{
    struct span in = coding->in;
    size_t block_bytes = asked_block_bytes(coding->filter);
    if (in.size % coding->filter->parameters[ELEMENT_BYTES_AT] != 0)
        return CODING_DECLINED;

    struct blocks blocks;
    if (begin(&blocks, coding, in.size, block_bytes))
        return -1;

    uint8_t *out = coding->out;
    if (blocks.variant != ALONE) {
        out = put_big_endian(out, in.size, TOTAL_SIZE_BYTES);
        out = put_big_endian(out, block_bytes, BLOCK_SIZE_BYTES);
    }

    for (size_t done = 0; done < blocks.shuffled_bytes; done += block_bytes) {
        struct span block = {in.bytes + done, min_u64(block_bytes, blocks.shuffled_bytes - done)};
        out = encode_block(&blocks, block, out);
        if (!out)
            return -1;
    }

    size_t rest = in.size - blocks.shuffled_bytes;
    memcpy(out, in.bytes + blocks.shuffled_bytes, rest);
    coding->result.size = (size_t)(out - coding->out) + rest;
    return 0;
}

static int refuse(void)
{
    return fail("its bitshuffle blocks are not valid");
}

/* Takes one block of that plain size off `in`, and gives its shuffled bits. */
static int take_bits(const struct blocks *blocks, struct span *in, size_t size, struct span *bits)
{
    if (blocks->variant == ALONE)
        return take_bytes(in, size, bits) ? 0 : refuse();

    struct span block;
    *bits = (struct span){blocks->bits, size};
    if (!take_block(in, &block))
        return refuse();
    if (blocks->variant == WITH_LZ4)
        return lz4_decode_block(block, blocks->bits, size) ? 0 : refuse();

    if (zstd_decode(blocks->coding->coder, block, blocks->bits, &bits->size))
        return -1;
    return bits->size == size ? 0 : refuse();
}

static int decode(struct coding *coding)
{
    struct span in = coding->in;
    size_t element_bytes = coding->filter->parameters[ELEMENT_BYTES_AT];
    uint64_t total = in.size;
    uint64_t block_bytes = asked_block_bytes(coding->filter);

    if (parameter_or(coding->filter, VARIANT_AT, ALONE) != ALONE &&
        (!take_big_endian(&in, TOTAL_SIZE_BYTES, &total) ||
         !take_big_endian(&in, BLOCK_SIZE_BYTES, &block_bytes)))
        return refuse();
    if (total > coding->room || total % element_bytes != 0 ||
        block_bytes % (CHAR_BIT * element_bytes) != 0)
        return refuse();

    struct blocks blocks;
    block_bytes = block_bytes_for(block_bytes / element_bytes, element_bytes);
    if (begin(&blocks, coding, total, block_bytes))
        return -1;

    for (size_t done = 0; done < blocks.shuffled_bytes; done += block_bytes) {
        struct span bits;
        if (take_bits(&blocks, &in, min_u64(block_bytes, blocks.shuffled_bytes - done), &bits))
            return -1;
        unshuffle_bits(coding->out + done, bits, element_bytes, blocks.spare);
    }

    struct span rest;
    if (!take_bytes(&in, total - blocks.shuffled_bytes, &rest))
        return refuse();
    memcpy(coding->out + blocks.shuffled_bytes, rest.bytes, rest.size);
    coding->result.size = total;
    return 0;
}

static uint64_t stated_bytes(const struct filter *filter, struct span stored)
{
    bool is_framed = parameter_or(filter, VARIANT_AT, ALONE) != ALONE;

    return is_framed ? blocks_stated_bytes(filter, stored) : stored.size;
}

static uint64_t state_bytes(const struct filter *filter, uint64_t chunk_bytes)
{
    uint64_t block_bytes = min_u64(handles(filter) ? asked_block_bytes(filter) : 0, chunk_bytes);

    return 2 * block_bytes + zstd_state_bytes((int)parameter_or(filter, LEVEL_AT, 0), block_bytes);
}

const struct codec_functions bitshuffle_functions = {
    .complete = complete,
    .handles = handles,
    .encode = encode,
    .decode = decode,
    .stated_bytes = stated_bytes,
    .state_bytes = state_bytes,
};

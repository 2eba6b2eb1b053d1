#include "codec/coder.h"

#include "codec/fletcher32.h"
#include "codec/shuffle.h"

#include <libdeflate.h>
#include <string.h>
#include <zstd.h>

/* No filter of ours adds more to a chunk than this share of it and these bytes. */
#define GROWTH_DIVISOR 64
#define GROWTH_BYTES 512

/* The tables of libdeflate, and of zstd at its quick levels. */
#define USUAL_STATE_BYTES (3 * MIB / 2)

/* zstd's tables grow with the chunk, up to a size that depends on the level. */
#define ZSTD_STATE_PER_BYTE 36

static const struct {
    int level;
    uint64_t bytes;
} zstd_most_state[] = {
    {3, USUAL_STATE_BYTES}, {8, 8 * MIB},    {12, 48 * MIB},
    {19, 96 * MIB},         {21, 352 * MIB}, {22, 672 * MIB},
};

/* A negative one is stored as its two's complement. */
static int zstd_level(const struct filter *filter)
{
    return filter->parameter_count > 0 ? (int)filter->parameters[0] : ZSTD_CLEVEL_DEFAULT;
}

uint64_t coder_state_bytes(const struct filters *filters, uint64_t chunk_bytes)
{
    const struct filter *zstd = filters_find(filters, FILTER_ZSTD);
    if (!zstd)
        return filters->count > 0 ? USUAL_STATE_BYTES : 0;

    size_t row = 0;
    while (row + 1 < COUNT_OF(zstd_most_state) && zstd_level(zstd) > zstd_most_state[row].level)
        row++;
    return USUAL_STATE_BYTES +
           min_u64(ZSTD_STATE_PER_BYTE * chunk_bytes, zstd_most_state[row].bytes);
}

static size_t most_after_filter(size_t bytes)
{
    return bytes + bytes / GROWTH_DIVISOR + GROWTH_BYTES;
}

/* Room in the buffer that `data` is not in. */
static uint8_t *other_buffer(struct coder *coder, const struct span *data, size_t bytes)
{
    bool is_in_first = data->bytes == coder->buffers[0].bytes;

    return buffer_renew(&coder->buffers[is_in_first ? 1 : 0], bytes);
}

static int out_of_memory(void)
{
    error_out_of_memory();
    return -1;
}

/* Each of these fills `out`, which has `*size` bytes, and sets how many it used. */
static int encode_gzip(struct coder *coder, unsigned level, struct span in, uint8_t *out,
                       size_t *size)
{
    if (!coder->deflater || coder->deflater_level != level) {
        libdeflate_free_compressor(coder->deflater);
        coder->deflater = libdeflate_alloc_compressor((int)level);
        coder->deflater_level = level;
    }
    if (!coder->deflater)
        return out_of_memory();

    *size = libdeflate_zlib_compress(coder->deflater, in.bytes, in.size, out, *size);
    return *size > 0 ? 0 : fail("gzip cannot compress a chunk");
}

static int decode_gzip(struct coder *coder, struct span in, uint8_t *out, size_t *size)
{
    if (!coder->inflater)
        coder->inflater = libdeflate_alloc_decompressor();
    if (!coder->inflater)
        return out_of_memory();

    if (libdeflate_zlib_decompress(coder->inflater, in.bytes, in.size, out, *size, size))
        return fail("its gzip stream is not valid");
    return 0;
}

static int encode_zstd(struct coder *coder, int level, struct span in, uint8_t *out, size_t *size)
{
    if (!coder->zstd_encoder)
        coder->zstd_encoder = ZSTD_createCCtx();
    if (!coder->zstd_encoder)
        return out_of_memory();

    *size = ZSTD_compressCCtx(coder->zstd_encoder, out, *size, in.bytes, in.size, level);
    if (ZSTD_isError(*size))
        return fail("zstd cannot compress a chunk: %s", ZSTD_getErrorName(*size));
    return 0;
}

static int decode_zstd(struct coder *coder, struct span in, uint8_t *out, size_t *size)
{
    if (!coder->zstd_decoder)
        coder->zstd_decoder = ZSTD_createDCtx();
    if (!coder->zstd_decoder)
        return out_of_memory();

    *size = ZSTD_decompressDCtx(coder->zstd_decoder, out, *size, in.bytes, in.size);
    return ZSTD_isError(*size) ? fail("its zstd frame is not valid") : 0;
}

static int encode_with(struct coder *coder, const struct filter *filter, struct span *data)
{
    struct span in = *data;
    size_t room = most_after_filter(in.size);
    uint8_t *out = other_buffer(coder, data, room);
    if (!out)
        return -1;

    *data = (struct span){out, room};
    switch (filter->id) {
    case FILTER_GZIP:
        return encode_gzip(coder, filter->parameters[0], in, out, &data->size);
    case FILTER_ZSTD:
        return encode_zstd(coder, zstd_level(filter), in, out, &data->size);
    case FILTER_SHUFFLE:
        shuffle(out, in, filter->parameters[0]);
        data->size = in.size;
        return 0;
    default:
        memcpy(out, in.bytes, in.size);
        fletcher32_put(out + in.size, in);
        data->size = in.size + FLETCHER32_BYTES;
        return 0;
    }
}

/* `room` is the most that the filter may have been given. `out` has that much, or is NULL. */
static int decode_with(struct coder *coder, const struct filter *filter, uint8_t *out, size_t room,
                       struct span *data)
{
    struct span in = *data;
    if (filter->id == FILTER_FLETCHER32) {
        data->size -= min_u64(in.size, FLETCHER32_BYTES);
        return fletcher32_holds(in) ? 0 : fail("its fletcher32 checksum is wrong");
    }

    if (!out || (filter->id == FILTER_SHUFFLE && in.size > room))
        out = other_buffer(coder, data, max_u64(room, in.size));
    if (!out)
        return -1;

    *data = (struct span){out, room};
    switch (filter->id) {
    case FILTER_GZIP:
        return decode_gzip(coder, in, out, &data->size);
    case FILTER_ZSTD:
        return decode_zstd(coder, in, out, &data->size);
    default:
        unshuffle(out, in, filter->parameters[0]);
        data->size = in.size;
        return 0;
    }
}

int coder_encode(struct coder *coder, const struct filters *filters, struct span *data)
{
    for (size_t i = 0; i < filters->count; i++)
        if (encode_with(coder, &filters->items[i], data))
            return -1;
    return 0;
}

/* The first filter writes into `plain`, if there is one and it has to write at all. */
static int decode(struct coder *coder, const struct filters *filters, uint32_t skipped,
                  uint8_t *plain, size_t least_bytes, size_t plain_bytes, struct span *data)
{
    size_t room = plain_bytes;
    for (size_t i = 0; i < filters->count; i++)
        room = most_after_filter(room);

    for (size_t i = filters->count; i-- > 0;) {
        if (skipped >> i & 1)
            continue;

        uint8_t *out = i == 0 ? plain : NULL;
        if (decode_with(coder, &filters->items[i], out, out ? plain_bytes : room, data))
            return -1;
    }

    if (data->size < least_bytes || data->size > plain_bytes)
        return fail("it holds %zu bytes, not %zu", data->size, plain_bytes);
    return 0;
}

int coder_decode(struct coder *coder, const struct filters *filters, uint32_t skipped,
                 size_t least_bytes, size_t plain_bytes, struct span *data)
{
    return decode(coder, filters, skipped, NULL, least_bytes, plain_bytes, data);
}

int coder_pad(struct coder *coder, size_t plain_bytes, struct span *data)
{
    if (data->size == plain_bytes)
        return 0;

    uint8_t *padded = other_buffer(coder, data, plain_bytes);
    if (!padded)
        return -1;

    memcpy(padded, data->bytes, data->size);
    memset(padded + data->size, 0, plain_bytes - data->size);
    *data = (struct span){padded, plain_bytes};
    return 0;
}

int coder_decode_into(struct coder *coder, const struct filters *filters, uint32_t skipped,
                      struct span stored, uint8_t *plain, size_t plain_bytes)
{
    struct span data = stored;
    if (decode(coder, filters, skipped, plain, plain_bytes, plain_bytes, &data))
        return -1;

    if (data.bytes != plain)
        memcpy(plain, data.bytes, plain_bytes);
    return 0;
}

void coder_free(struct coder *coder)
{
    for (size_t i = 0; i < COUNT_OF(coder->buffers); i++)
        buffer_free(&coder->buffers[i]);

    libdeflate_free_compressor(coder->deflater);
    libdeflate_free_decompressor(coder->inflater);
    ZSTD_freeCCtx(coder->zstd_encoder);
    ZSTD_freeDCtx(coder->zstd_decoder);
    *coder = (struct coder){0};
}

/* One frame of zstd. */
#include "codec/codec.h"
#include "codec/zstd_frames.h"

#include <limits.h>
#include <zstd.h>

/* Its tables grow with the frame, up to a size that depends on the level. */
#define STATE_PER_BYTE 36

static const struct {
    int level;
    uint64_t bytes;
} most_state[] = {
    {3, 3 * MIB / 2}, {8, 8 * MIB},    {12, 48 * MIB},
    {19, 96 * MIB},   {21, 352 * MIB}, {22, 672 * MIB},
};

uint64_t zstd_state_bytes(int level, uint64_t frame_bytes)
{
    size_t row = 0;

    while (row + 1 < COUNT_OF(most_state) && level > most_state[row].level)
        row++;
    return min_u64(STATE_PER_BYTE * frame_bytes, most_state[row].bytes);
}

int zstd_encode(struct coder *coder, int level, struct span in, uint8_t *out, size_t *size)
{
    if (!coder->zstd_encoder)
        coder->zstd_encoder = ZSTD_createCCtx();
    if (!coder->zstd_encoder) {
        error_out_of_memory();
        return -1;
    }

    *size = ZSTD_compressCCtx(coder->zstd_encoder, out, *size, in.bytes, in.size, level);
    if (ZSTD_isError(*size))
        return fail("zstd cannot compress a chunk: %s", ZSTD_getErrorName(*size));
    return 0;
}

int zstd_decode(struct coder *coder, struct span in, uint8_t *out, size_t *size)
{
    if (!coder->zstd_decoder)
        coder->zstd_decoder = ZSTD_createDCtx();
    if (!coder->zstd_decoder) {
        error_out_of_memory();
        return -1;
    }

    *size = ZSTD_decompressDCtx(coder->zstd_decoder, out, *size, in.bytes, in.size);
    return ZSTD_isError(*size) ? fail("its zstd frame is not valid") : 0;
}

/* A negative one is stored as its two's complement. */
static int level_of(const struct filter *filter)
{
    return (int)parameter_or(filter, 0, ZSTD_CLEVEL_DEFAULT);
}

static bool handles(const struct filter *filter)
{
    return filter->parameter_count <= 1;
}

static int encode(struct coding *coding)
{
    int level = level_of(coding->filter);

    coding->result.size = coding->room;
    return zstd_encode(coding->coder,
                       level + (coding->coder->effort == EFFORT_MORE && level < INT_MAX),
                       coding->in, coding->out, &coding->result.size);
}

static int decode(struct coding *coding)
{
    coding->result.size = coding->room;
    return zstd_decode(coding->coder, coding->in, coding->out, &coding->result.size);
}

static uint64_t stated_bytes(const struct filter *filter, struct span stored)
{
    (void)filter;
    return ZSTD_getFrameContentSize(stored.bytes, stored.size);
}

static uint64_t state_bytes(const struct filter *filter, uint64_t chunk_bytes)
{
    return zstd_state_bytes(level_of(filter), chunk_bytes);
}

const struct codec_functions zstd_functions = {
    .handles = handles,
    .encode = encode,
    .decode = decode,
    .stated_bytes = stated_bytes,
    .state_bytes = state_bytes,
};

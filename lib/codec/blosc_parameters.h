/* The parameters that the filters of blosc and blosc2 share. */
#ifndef CODEC_BLOSC_PARAMETERS_H
#define CODEC_BLOSC_PARAMETERS_H

#include "codec/codec.h"
#include "codec/zstd_frames.h"

enum {
    VERSION_AT,
    SECOND_AT, /* blosc's version of the format; blosc2's size of a block */
    TYPE_BYTES_AT,
    CHUNK_BYTES_AT,
    LEVEL_AT,
    SHUFFLE_AT,
    VARIANT_AT,
    SHARED_PARAMETERS,
};

enum { BY_BYTES = 1, BY_BITS = 2 };

enum { WITH_ZSTD = 5 };

#define USUAL_LEVEL 5
#define MOST_LEVEL 9
#define MOST_TYPE_BYTES 255 /* a larger element is taken as single bytes */

/* A few blocks. With zstd, its tables too, at the level that blosc's stands for. */
static inline uint64_t blosc_state_bytes(const struct filter *filter, uint64_t chunk_bytes)
{
    enum { BLOCKS = 3, MOST_ZSTD_LEVEL = 22 };

    uint64_t block_bytes = min_u64(chunk_bytes, 2 * MIB);
    int level = (int)parameter_or(filter, LEVEL_AT, USUAL_LEVEL);

    if (parameter_or(filter, VARIANT_AT, 0) != WITH_ZSTD)
        return BLOCKS * block_bytes;
    return BLOCKS * block_bytes +
           zstd_state_bytes(level < MOST_LEVEL ? 2 * level - 1 : MOST_ZSTD_LEVEL, block_bytes);
}

#endif

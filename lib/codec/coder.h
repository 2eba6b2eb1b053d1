/* A chunk's way through gzip, zstd, shuffle and fletcher32, in HDF5's own formats. */
#ifndef CODEC_CODER_H
#define CODEC_CODER_H

#include "base/buffer.h"
#include "codec/filter.h"

/* What one thread needs for that. A zeroed one is ready. */
struct coder {
    /* private */
    struct buffer buffers[2];
    struct libdeflate_compressor *deflater;
    unsigned deflater_level;
    struct libdeflate_decompressor *inflater;
    struct ZSTD_CCtx_s *zstd_encoder;
    struct ZSTD_DCtx_s *zstd_decoder;
};

/* Whether it has all of these filters, with their parameters as a dataset stores them. */
bool coder_handles(const struct filters *filters);

/* The most memory that it takes, apart from two buffers of a chunk's size, to encode with them. */
uint64_t coder_state_bytes(const struct filters *filters, uint64_t chunk_bytes);

/* Both replace `data` with the result, which is valid until the coder's next use, and for as long
 * as the original is. */
int coder_encode(struct coder *coder, const struct filters *filters, struct span *data);

/* `skipped` has a bit for each filter that the chunk did not go through. A failure says only what
 * is wrong, and the caller adds where. The result may be as short as `least_bytes`. */
int coder_decode(struct coder *coder, const struct filters *filters, uint32_t skipped,
                 size_t least_bytes, size_t plain_bytes, struct span *data);

/* Makes such a result whole, with zeros. */
int coder_pad(struct coder *coder, size_t plain_bytes, struct span *data);

/* Decodes a whole chunk into the caller's memory, which mostly saves a copy. */
int coder_decode_into(struct coder *coder, const struct filters *filters, uint32_t skipped,
                      struct span stored, uint8_t *plain, size_t plain_bytes);

void coder_free(struct coder *coder);

#endif

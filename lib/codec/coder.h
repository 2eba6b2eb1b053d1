/* A chunk's way through its filters, in HDF5's and the plugins' own formats. */
#ifndef CODEC_CODER_H
#define CODEC_CODER_H

#include "base/buffer.h"
#include "codec/filter.h"

/* Which of a codec's encoders runs. All write the same format. */
enum effort {
    EFFORT_USUAL,
    EFFORT_LEAST,
    EFFORT_RUNS, /* as little, by run_deflate */
    EFFORT_MORE,
    EFFORT_STOCK, /* that of HDF5 itself */
    EFFORTS,
};

/* What one thread needs for that. A zeroed one is ready. */
struct coder {
    enum effort effort;

    /* For the codecs. Any of them may use the scratch while it runs. */
    struct buffer scratch;
    struct libdeflate_compressor *deflater;
    unsigned deflater_level;
    struct libdeflate_decompressor *inflater;
    struct ZSTD_CCtx_s *zstd_encoder;
    struct ZSTD_DCtx_s *zstd_decoder;

    /* private */
    struct buffer buffers[2];
};

/* The same filters as a dataset of such chunks would store them. */
int filters_complete(const struct filters *filters, const struct shape *chunk, size_t element_bytes,
                     struct arena *arena, struct filters *completed);

/* Whether it has all of these filters, with their parameters as a dataset stores them. */
bool coder_handles(const struct filters *filters);

/* The most memory that it takes, apart from two buffers of a chunk's size, to encode with them. */
uint64_t coder_state_bytes(const struct filters *filters, uint64_t chunk_bytes);

/* Both replace `data` with the result, which is valid until the coder's next use, and for as long
 * as the original is. `skipped` has a bit for each filter that the chunk does not go through. */
int coder_encode(struct coder *coder, const struct filters *filters, struct span *data,
                 uint32_t *skipped);

/* A failure says only what is wrong, and the caller adds where. The result may be as short as
 * `least_bytes`. */
int coder_decode(struct coder *coder, const struct filters *filters, uint32_t skipped,
                 size_t least_bytes, size_t plain_bytes, struct span *data);

/* Makes such a result whole, with zeros. */
int coder_pad(struct coder *coder, size_t plain_bytes, struct span *data);

/* Decodes a whole chunk into the caller's memory, which mostly saves a copy. */
int coder_decode_into(struct coder *coder, const struct filters *filters, uint32_t skipped,
                      struct span stored, uint8_t *plain, size_t plain_bytes);

void coder_free(struct coder *coder);

/* Finding the least effort whose output is at most 3% larger than HDF5's own. That depends on the
 * data, so pieces of it are encoded each way. */

/* Less than this is encoded sooner than it is tried. */
#define LEAST_BYTES_FOR_EFFORTS (4 * MIB)

/* A zeroed one is empty. */
struct effort_trial {
    uint64_t bytes[EFFORTS];
};

/* Whether they are worth that trial. */
bool coder_has_efforts(const struct filters *filters);

/* Adds a piece, which is of whole elements. */
int effort_trial_add(struct effort_trial *trial, struct coder *coder, const struct filters *filters,
                     struct span plain);

enum effort effort_trial_choice(const struct effort_trial *trial);

#endif

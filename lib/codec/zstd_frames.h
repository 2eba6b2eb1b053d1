/* zstd's frames, for the codecs that hold some. `size` is the room in `out`, and then
 * what was put there. */
#ifndef CODEC_ZSTD_FRAMES_H
#define CODEC_ZSTD_FRAMES_H

#include "codec/coder.h"

int zstd_encode(struct coder *coder, int level, struct span in, uint8_t *out, size_t *size);
int zstd_decode(struct coder *coder, struct span in, uint8_t *out, size_t *size);

/* The most memory that encoding takes. */
uint64_t zstd_state_bytes(int level, uint64_t frame_bytes);

#endif

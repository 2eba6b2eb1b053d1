/* An encoder of zlib's format that knows only runs of one byte. */
#ifndef CODEC_RUN_DEFLATE_H
#define CODEC_RUN_DEFLATE_H

#include "base/buffer.h"

#define RUN_DEFLATE_SCRATCH_BYTES (64 * KIB)

/* `planes` is how many equal parts of the input differ in kind, as after a shuffle; or 1. `out` has
 * the room that most_after_filter gives. Returns the size. */
size_t run_deflate(struct span in, size_t planes, uint8_t *out, void *scratch);

#endif

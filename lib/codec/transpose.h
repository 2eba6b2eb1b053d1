/* Shuffles of bytes and of bits. No two buffers may overlap. */
#ifndef CODEC_TRANSPOSE_H
#define CODEC_TRANSPOSE_H

#include "base/buffer.h"

/* The first bytes of all elements, then their second bytes, and so on. Bytes after the last whole
 * element stay as they are. */
void shuffle_bytes(uint8_t *out, struct span in, size_t element_bytes);
void unshuffle_bytes(uint8_t *out, struct span in, size_t element_bytes);

/* The same with bits, lowest first, for a multiple of eight elements. `spare` has their size. */
void shuffle_bits(uint8_t *out, struct span in, size_t element_bytes, uint8_t *spare);
void unshuffle_bits(uint8_t *out, struct span in, size_t element_bytes, uint8_t *spare);

#endif

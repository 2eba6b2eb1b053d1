/* HDF5's shuffle filter: the first bytes of all elements, then their second bytes, and so on. Bytes
 * after the last whole element stay as they are. The two buffers must not overlap. */
#ifndef CODEC_SHUFFLE_H
#define CODEC_SHUFFLE_H

#include "base/buffer.h"

void shuffle(uint8_t *out, struct span in, size_t element_bytes);
void unshuffle(uint8_t *out, struct span in, size_t element_bytes);

#endif

/* Numbers, shapes and runs of bytes, packed one after another for this same build to read back. */
#ifndef BASE_PACKING_H
#define BASE_PACKING_H

#include "base/arena.h"
#include "base/leb128.h"

/* Pack once with no bytes to learn the size, and then again into that many. */
struct packer {
    uint8_t *bytes;
    size_t size;
};

void pack_number(struct packer *packer, uint64_t number);
void pack_bytes(struct packer *packer, const void *bytes, size_t size);
void pack_shape(struct packer *packer, const struct shape *shape);

/* These set the cursor's `bad` if its bytes run out, or memory does. Copies go into the arena. */
void *unpack_bytes(struct cursor *cursor, size_t size, struct arena *arena);
void unpack_shape(struct cursor *cursor, struct shape *shape);

#endif

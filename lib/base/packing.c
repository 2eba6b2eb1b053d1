#include "base/packing.h"

#include <string.h>

void pack_bytes(struct packer *packer, const void *bytes, size_t size)
{
    if (packer->bytes && size)
        memcpy(packer->bytes + packer->size, bytes, size);
    packer->size += size;
}

void pack_number(struct packer *packer, uint64_t number)
{
    uint8_t unwanted[MAX_NUMBER_BYTES];
    uint8_t *digits = packer->bytes ? packer->bytes + packer->size : unwanted;

    packer->size += (size_t)(put_number(digits, number) - digits);
}

void pack_shape(struct packer *packer, const struct shape *shape)
{
    pack_number(packer, shape->rank);
    for (unsigned i = 0; i < shape->rank; i++)
        pack_number(packer, shape->dim[i]);
}

void *unpack_bytes(struct cursor *cursor, size_t size, struct arena *arena)
{
    bool is_there = !cursor->bad && size <= (size_t)(cursor->end - cursor->at);
    void *copy = is_there ? arena_new(arena, size, 1) : NULL;
    if (!copy) {
        cursor->bad = true;
        return NULL;
    }

    memcpy(copy, cursor->at, size);
    cursor->at += size;
    return copy;
}

void unpack_shape(struct cursor *cursor, struct shape *shape)
{
    shape->rank = (unsigned)take_number(cursor, MAX_RANK);
    for (unsigned i = 0; i < shape->rank; i++)
        shape->dim[i] = take_number(cursor, UINT64_MAX);
}

/* Boxes of elements within row-major arrays in memory. */
#ifndef CODEC_BOX_H
#define CODEC_BOX_H

#include "base/numbers.h"

struct box {
    uint64_t start[MAX_RANK];
    struct shape size;
};

/* Where an array's elements lie: the bytes from one to the next along each axis. */
struct strides {
    size_t bytes[MAX_RANK];
    size_t element_bytes;
};

struct strides strides_of(const struct shape *shape, size_t element_bytes);

/* Copies a box of that size, whose first elements the two pointers are at. */
void box_copy(uint8_t *to, const struct strides *to_strides, const uint8_t *from,
              const struct strides *from_strides, const struct shape *size);

/* The same for one row of so many elements, which are those steps apart. */
void row_copy(uint8_t *to, size_t to_step, const uint8_t *from, size_t from_step, size_t count,
              size_t element_bytes);

/* How many bytes at a time box_copy moves. */
size_t box_run_bytes(const struct strides *to_strides, const struct strides *from_strides,
                     const struct shape *size);

/* Sets every element to `value`, or to zeros for NULL. */
void elements_fill(uint8_t *elements, size_t bytes, const void *value, size_t element_bytes);

/* The same for a box of that size, whose first element `to` is at. */
void box_fill(uint8_t *to, const struct strides *to_strides, const struct shape *size,
              const void *value, size_t element_bytes);

#endif

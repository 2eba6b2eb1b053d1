/* Runs of bytes. */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include <stddef.h>
#include <stdint.h>

/* Someone else's. */
struct span {
    const uint8_t *bytes;
    size_t size;
};

/* One that can grow. A zeroed one is empty. */
struct buffer {
    uint8_t *bytes;
    size_t size, capacity;
};

/* Adds room for so many bytes, which are not cleared, and gives its start; or NULL. */
uint8_t *buffer_extend(struct buffer *buffer, size_t bytes);

/* The same in place of what it held. */
uint8_t *buffer_renew(struct buffer *buffer, size_t bytes);

void buffer_free(struct buffer *buffer);

#endif

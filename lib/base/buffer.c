#include "base/buffer.h"

#include "base/error.h"
#include "base/numbers.h"

#include <stdlib.h>

#define LEAST_CAPACITY 64

uint8_t *buffer_extend(struct buffer *buffer, size_t bytes)
{
    size_t needed = buffer->size + bytes;

    if (needed > buffer->capacity || !buffer->bytes) {
        /* One large piece gets no room to spare. */
        size_t capacity = max_u64(LEAST_CAPACITY, max_u64(needed, 2 * buffer->size));
        uint8_t *larger = realloc(buffer->bytes, capacity);
        if (!larger) {
            error_out_of_memory();
            return NULL;
        }
        buffer->bytes = larger;
        buffer->capacity = capacity;
    }

    buffer->size = needed;
    return buffer->bytes + needed - bytes;
}

uint8_t *buffer_renew(struct buffer *buffer, size_t bytes)
{
    if (bytes > buffer->capacity)
        buffer_free(buffer);

    buffer->size = 0;
    return buffer_extend(buffer, bytes);
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}

/* Which chunks the modelled file holds, and the bytes that each takes there. */
#ifndef MODEL_CHUNK_SIZES_H
#define MODEL_CHUNK_SIZES_H

#include "base/map.h"
#include "model/model.h"

struct known_size {
    uint64_t number; /* the chunk's, plus one; 0 for none */
    uint64_t bytes;
};

struct chunk_sizes {
    struct stored_chunks stored; /* before the first access */
    struct map written;          /* the set of chunks that the file has gained since */
    uint64_t full_bytes;
    uint64_t filtered_bytes; /* of a typical chunk */

    /* The latest answers of stored.bytes, by chunk number; NULL if it is never asked. */
    struct known_size *known;
    size_t known_count; /* a power of two */
};

/* chunk_sizes_close is due even after a failure. */
int chunk_sizes_open(struct chunk_sizes *sizes, const struct stored_chunks *stored,
                     const struct layout *layout);

void chunk_sizes_close(struct chunk_sizes *sizes);

/* What a chunk is taken to need where the file does not tell. */
static inline uint64_t chunk_sizes_typical(const struct chunk_sizes *sizes, bool filtered)
{
    return filtered ? sizes->filtered_bytes : sizes->full_bytes;
}

/* Whether filtered chunks have the sizes that the file gives, and not typical ones. */
static inline bool chunk_sizes_are_exact(const struct chunk_sizes *sizes)
{
    return sizes->known && !sizes->stored.sizes_unknown;
}

/* Gives the size in the file of the chunk with that number and place, or 0 if it is not there. */
static inline int chunk_sizes_get(struct chunk_sizes *sizes, uint64_t number, const uint64_t *at,
                                  bool filtered, uint64_t *bytes)
{
    const struct stored_chunks *stored = &sizes->stored;
    uint64_t typical = chunk_sizes_typical(sizes, filtered);

    *bytes = stored->extent == STORED_NONE ? 0 : typical;

    if (sizes->known) {
        struct known_size *known = &sizes->known[number & (sizes->known_count - 1)];
        if (known->number != number + 1 && stored->bytes(stored->context, at, &known->bytes))
            return -1;

        known->number = number + 1;
        *bytes = known->bytes && (stored->sizes_unknown || !filtered) ? typical : known->bytes;
    }

    if (*bytes == 0 && set_has(&sizes->written, number))
        *bytes = typical;
    return 0;
}

/* Notes that a chunk has been written, and so is in the file. */
static inline int chunk_sizes_allocate(struct chunk_sizes *sizes, uint64_t number)
{
    if (sizes->stored.extent == STORED_ALL)
        return 0;
    return set_add(&sizes->written, number) < 0 ? -1 : 0;
}

#endif

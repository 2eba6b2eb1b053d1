/* HDF5's chunk cache, in memory. doc/method.md states the rules that it follows. */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include "access/visit.h"
#include "model/chunk_key.h"

/* How many of a dataset's chunks are allocated. */
enum stored_extent { STORED_ALL, STORED_SOME, STORED_NONE };

/* What the file holds before the first access. */
struct stored_chunks {
    enum stored_extent extent;
    double fraction;   /* of the chunks that are there, where some are */
    double size_ratio; /* a typical chunk's stored size over its full size */

    /* Gives the stored size of one chunk, 0 if it has none. If this is NULL, filtered sizes are
     * estimates. */
    int (*bytes)(void *context, const uint64_t *at, uint64_t *bytes);
    void *context;
    bool sizes_unknown; /* `bytes` tells only whether there is a chunk */
};

struct model_setup {
    struct layout layout; /* with the largest extent that the dataset reaches */
    struct cache cache;
    struct cache_rules rules;
    struct stored_chunks stored;
    bool counts_pieces;   /* fill the traffic's pieces and piece_reach */
    uint64_t visit_limit; /* it has had enough after so many visits to chunks; 0 for never */

    /* Unless NULL, told of each read from the file. */
    void (*on_read)(void *context, const uint64_t *at, uint64_t calls);
    void *context;
};

/* NULL on failure. The setup is copied, and the consumer's `finish` frees the model. Its memory
 * follows the cache, and the number of new chunks that are written. */
struct consumer *model_new(const struct model_setup *setup);

#endif

/* How a dataset gets from its chunks to others within a limit of memory.
 *
 * The new chunks are made a block at a time. A block is large enough that few of the old chunks
 * reach into another, since those are decoded once for each. Where no such block fits, the values
 * go through a scratch file: one pass cuts blocks of old chunks into tiles, and another puts blocks
 * of new chunks together from those. Each old chunk is then decoded once. */
#ifndef REWRITE_SCHEDULE_H
#define REWRITE_SCHEDULE_H

#include "rewrite/store.h"

#define USUAL_REWRITE_MEMORY GIB

/* Threads may take this much beyond the limit, so that a small one does not leave cores idle. */
#define MEMORY_ALLOWANCE_BYTES (20 * MIB)

struct resources {
    uint64_t memory_bytes;
    unsigned threads;
};

struct pass {
    struct shape block;
    size_t batch_chunks; /* that are in memory at once: those of one block, or of several */
};

struct schedule {
    unsigned threads;
    uint64_t task_bytes;

    bool uses_scratch;
    struct pass to_scratch;
    struct grid tiles;
    struct pass to_target;

    double decodes;        /* of an old chunk, on average */
    uint64_t memory_bytes; /* more than was allowed, if one chunk of each shape does not fit */
};

/* The store must have its chunks. `filters` are the new ones. */
void schedule_make(struct schedule *schedule, const struct store *source, const struct grid *target,
                   const struct filters *filters, const struct resources *resources);

/* The size of the scratch file; 0 if there is none. */
int schedule_scratch_bytes(const struct schedule *schedule, const struct store *source,
                           uint64_t *bytes);

#endif

/* Threads that decode and encode lists of chunks, and the memory that they do it in. */
#ifndef REWRITE_CHUNK_WORKERS_H
#define REWRITE_CHUNK_WORKERS_H

#include "rewrite/store.h"

/* Small chunks are shared out several at a time. */
#define MOST_CHUNKS_PER_TASK 256

/* Is told, on the caller's thread, how many more plain bytes have been decoded or encoded. */
typedef void (*progress_listener)(uint64_t bytes);

struct chunk_workers {
    unsigned threads;
    uint64_t task_bytes;
    progress_listener listener; /* or NULL */

    /* private */
    struct chunk_worker *members;
    struct encoded_task *slots;
};

/* chunk_workers_free is due even after a failure. */
int chunk_workers_make(struct chunk_workers *workers, unsigned threads, uint64_t task_bytes,
                       progress_listener listener);

struct decoded_chunk {
    uint64_t number;
    struct box box;
    const uint8_t *elements;
};

/* Is called on many threads at once. What it gives is added to a total. */
typedef uint64_t (*chunk_taker)(void *context, const struct decoded_chunk *chunk);

int chunk_workers_decode(struct chunk_workers *workers, const struct store *store,
                         const uint64_t *numbers, size_t count, chunk_taker take, void *context,
                         uint64_t *total);

/* The same for all of a store's chunks. */
int chunk_workers_decode_all(struct chunk_workers *workers, const struct store *store,
                             chunk_taker take, void *context, uint64_t *total);

/* Encodes chunks that lie end to end in `plain`, and puts them in the store in that order. */
int chunk_workers_encode(struct chunk_workers *workers, const struct store *store,
                         const uint64_t *numbers, size_t count, const uint8_t *plain);

void chunk_workers_free(struct chunk_workers *workers);

#endif

/* Fetching and decoding, or encoding and storing, lists of chunks on all threads. */
#ifndef CHUNKIO_CHUNK_WORKERS_H
#define CHUNKIO_CHUNK_WORKERS_H

#include "chunkio/jobs.h"
#include "chunkio/pieces.h"
#include "chunkio/store.h"

/* Small chunks are shared out several at a time. A task's plain bytes stay in a core's cache. */
#define MOST_CHUNKS_PER_TASK 256
#define USUAL_TASK_BYTES (256 * KIB)

/* Is told, on the caller's thread, how many more plain bytes have been decoded or encoded. */
typedef void (*progress_listener)(uint64_t bytes);

struct chunk_workers {
    unsigned threads;
    uint64_t task_bytes;
    progress_listener listener; /* or NULL */
    struct coder coder;         /* the caller's */
    struct aside aside; /* goes with the next list. It may call HDF5 only if that has addresses */

    /* private */
    struct chunk_worker *members;
    struct encoded_task *slots;
    enum effort effort;
    uint64_t encoded_bytes, tried_bytes;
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

/* Reads any selection into a packed buffer, as H5Dread would in the dataset's own type. */
int chunk_workers_read(struct chunk_workers *workers, const struct store *store,
                       const struct selection *selection, void *buffer);

/* Encodes chunks that lie end to end in `plain`, and puts them in the store in that order. Give one
 * set of workers the chunks of one store. */
int chunk_workers_encode(struct chunk_workers *workers, const struct store *store,
                         const uint64_t *numbers, size_t count, const uint8_t *plain);

void chunk_workers_free(struct chunk_workers *workers);

#endif

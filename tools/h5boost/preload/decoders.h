/* The threads that decode chunks and copy them into place. They never call HDF5, start when there
 * is work, and end when there has been none for a second. A reading thread works along with them,
 * so a read ends even if none can be started.
 *
 * All of these need the lock. decoders_catch_up, decoders_finish and decoders_stop may give it up
 * meanwhile. */
#ifndef H5BOOST_PRELOAD_DECODERS_H
#define H5BOOST_PRELOAD_DECODERS_H

#include "cache.h"
#include "gather.h"

/* Less than this is decoded sooner than a thread wakes up. */
#define LEAST_SHARED_BYTES (32 * KIB)

/* Chunks are queued at this depth for each thread. */
#define CHUNKS_PER_THREAD 2

/* A new chunk, to be decoded after all that a read is waiting for. */
void decoders_queue(struct cached_chunk *chunk);

/* Has the gathering's part of a chunk, which has that number in its dataset, copied once it is
 * decoded. */
int decoders_want(struct cached_chunk *chunk, struct gathering *gathering, uint64_t number);

/* Before a fetch: sets threads to work, and helps them until there is room for another chunk. */
void decoders_catch_up(struct gathering *gathering);

/* Helps until none of its pieces is waiting. */
void decoders_finish(struct gathering *gathering);

/* Around a fork. No thread of ours is left to be lost in it, with a chunk half done. */
void decoders_stop(void);
void decoders_resume(void);
void decoders_start_anew(void);

#endif

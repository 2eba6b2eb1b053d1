/* From a chunk's stored bytes to its decoded ones: a cache, and the queues that fill it. This stage
 * makes no HDF5 call, and knows of no dataset or selection. */
#ifndef H5BOOST_PRELOAD_CHUNKS_CHUNKS_H
#define H5BOOST_PRELOAD_CHUNKS_CHUNKS_H

#include "base/buffer.h"
#include "codec/filter.h"

#include <sys/queue.h>

/* The process's decoded chunks. All of it needs the lock.
 *
 * A chunk is known by what is stored, and not by its file or place. So whatever has become of a
 * file, a chunk that is fetched from it finds its own decoded bytes or none. */

/* No chunk has these serial numbers. */
#define NO_SERIAL 0
#define SERIAL_OF_HOLE 1

/* All that decoding depends on. */
struct chunk_identity {
    uint64_t hash[2]; /* of the stored bytes; with no filter, a number of its own */
    size_t stored_bytes, plain_bytes;
    const struct filters *filters; /* from filter_list_of */
    uint32_t skipped;              /* a bit for each filter that it did not go through */
};

/* For how long a chunk may stay. */
enum keeping { KEPT_ON_TRIAL, KEPT_UNTIL_READ, KEPT_FOR_GOOD };

struct cached_chunk {
    struct chunk_identity identity;
    uint64_t serial; /* no other chunk ever has it */
    uint8_t *stored; /* NULL once it is decoded */
    uint8_t *plain;
    bool plain_is_untouched;

    unsigned pins; /* threads that are copying from it with no lock */

    /* It is on one list: of decoders.c's until it is decoded, and then of the cache's. */
    struct cache_list *list;
    TAILQ_ENTRY(cached_chunk) link;
    struct claim *claims; /* that wait for it to be decoded */

    /* private */
    uint64_t inside_bytes, read_bytes;
    enum keeping keeping;
    uint64_t credit_end; /* the cache's serial by which it must be used again; 0 if it need not */
    struct loan *loan;
    bool is_lost; /* the kernel has taken some of its memory */
};

static inline bool chunk_is_decoded(const struct cached_chunk *chunk)
{
    return !chunk->stored;
}

/* One lasting copy of each list of filters, so that equal lists have equal addresses. This one
 * takes the lock itself. NULL if there is no room for another. */
const struct filters *filter_list_of(const struct filters *filters);

/* Each gives NULL if there is none. A chunk stays while it is pinned, or not yet decoded. */
struct cached_chunk *cache_find(const struct chunk_identity *identity);
struct cached_chunk *cache_find_serial(uint64_t serial);

/* Makes room, and adds a chunk, which is yet to be decoded if it has filters. It takes `stored`
 * over, unless it gives NULL. `inside_bytes` is how much of the chunk lies within its dataset. */
struct cached_chunk *cache_add(const struct chunk_identity *identity, uint8_t *stored,
                               uint64_t inside_bytes, bool is_ahead);

/* A read takes so many of its bytes. */
void cache_note_use(struct cached_chunk *chunk, uint64_t bytes);

/* After a thread has copied from those bytes of it. False if they may have been lost, and then the
 * chunk is no longer found. It may give the lock up meanwhile, and the chunk may be gone after it.
 */
bool cache_unpin(struct cached_chunk *chunk, struct span copied);

/* The program has returned to a chunk of that size, which HDF5 decoded so many chunks ago. */
void cache_note_return(uint64_t plain_bytes, uint64_t absence);

/* HDF5 alone would keep so much of a dataset that is being read. */
void cache_note_hdf5_cache(uint64_t bytes);

/* What else takes of --memory. */
enum aside { ASIDE_METADATA, ASIDE_WRITE_CACHES, ASIDE_AHEAD, ASIDES };

/* So much goes to that, in place of what did before. The cache shrinks to fit. */
void cache_set_aside(enum aside use, uint64_t bytes);

/* What may yet be added to HDF5's own caches, of either kind. */
uint64_t cache_bytes_left_for_hdf5(void);

size_t cache_chunk_count(void);
bool cache_has_been_full(void);

/* What the chunks that are yet to be decoded take, and what all may. */
uint64_t cache_undecoded_bytes(void);
uint64_t cache_limit_bytes(void);

/* The chunks that wait to be decoded and copied into place, by the pool's threads and by those that
 * read. None of that calls HDF5.
 *
 * All of these need the lock. decoders_catch_up and decoders_finish may give it up meanwhile. */

/* Less than this is decoded sooner than a thread wakes up. */
#define LEAST_SHARED_BYTES (32 * KIB)

/* Chunks are queued at this depth for each thread. */
#define CHUNKS_PER_THREAD 2

/* A read, as these threads know it. */
struct recipient {
    /* Copies what it wants of one decoded chunk. Any thread may call it, with no lock. */
    void (*take)(const struct recipient *recipient, uint64_t number, const uint8_t *plain);

    uint64_t decoding_ns;   /* that the reading thread spent decoding, or waiting for others to */
    uint64_t requesting_ns; /* the same for requests */

    /* The lock guards these. */
    size_t waiting_claims;
    bool has_failed;
};

/* A new chunk, to be decoded after all that a read is waiting for. */
void decoders_queue(struct cached_chunk *chunk);

/* Has the recipient's part of a chunk, which has that number in its dataset, copied once it is
 * decoded. */
int decoders_want(struct cached_chunk *chunk, struct recipient *recipient, uint64_t number);

/* Before a fetch: sets threads to work, and helps them until there is room for another chunk. */
void decoders_catch_up(struct recipient *recipient);

/* Helps until none of its claims is waiting. */
void decoders_finish(struct recipient *recipient);

/* Requests to a file, which any thread may make. While they are answered at once, they get the
 * threads that would otherwise be idle. Once they have to wait, many more are started for them.
 *
 * All of these need the lock, and the last two may give it up meanwhile. */

enum request_state { REQUEST_IS_NEW, REQUEST_IS_QUEUED, REQUEST_IS_RUNNING, REQUEST_IS_OVER };

/* A request is the first of a chain of these, which lie end to end in the file. */
struct requested_chunk {
    struct chunk_identity identity; /* whose hash is set as it arrives */
    uint8_t *stored;
    int descriptor;
    uint64_t offset;
    struct requested_chunk *neighbour;
    bool has_arrived; /* valid once the request is over */

    enum request_state state;
    TAILQ_ENTRY(requested_chunk) link;
};

/* Sets its hash. This alone needs no lock. */
void identity_hash(struct chunk_identity *identity, const uint8_t *stored);

/* How many are worth queuing for one read, and up to which size they are worth joining. */
size_t requests_depth(void);
uint64_t requests_joined_bytes(void);

void requests_queue(struct requested_chunk *request);

/* Until it is over. If no thread has begun it, the first makes it and the second drops it. */
void requests_await(struct requested_chunk *request, struct recipient *recipient);
void requests_withdraw(struct requested_chunk *request);

/* In the child of a fork. */
void decoders_start_anew(void);
void requests_start_anew(void);

#endif

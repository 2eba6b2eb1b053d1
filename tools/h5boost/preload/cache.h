/* The process's decoded chunks. All of it needs the lock.
 *
 * A chunk is known by what is stored, and not by its file or place. So whatever has become of a
 * file, a chunk that is fetched from it finds its own decoded bytes or none. */
#ifndef H5BOOST_PRELOAD_CACHE_H
#define H5BOOST_PRELOAD_CACHE_H

#include "base/buffer.h"
#include "dataset/filter.h"

#include <sys/queue.h>

/* No chunk has these serial numbers. */
#define NO_SERIAL 0
#define SERIAL_OF_HOLE 1

/* All that decoding depends on. */
struct chunk_identity {
    uint64_t hash[2]; /* of the stored bytes; with no filter, a number of its own */
    size_t stored_bytes, plain_bytes;
    const struct filters *filters; /* from filter_lists.h */
    uint32_t skipped;              /* a bit for each filter that it did not go through */
};

struct chunk_list {
    TAILQ_HEAD(, cached_chunk) chunks;
    size_t count;
    uint64_t plain_bytes;
};

#define EMPTY_CHUNK_LIST(list)                                                                     \
    {                                                                                              \
        .chunks = TAILQ_HEAD_INITIALIZER((list).chunks)                                            \
    }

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
    struct chunk_list *list;
    TAILQ_ENTRY(cached_chunk) link;
    struct piece *pieces; /* that wait for it to be decoded */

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

/* To the end of that list; or off its own, for NULL. */
void chunk_move(struct cached_chunk *chunk, struct chunk_list *list);

/* Each gives NULL if there is none. A chunk stays while it is pinned, or not yet decoded. */
struct cached_chunk *cache_find(const struct chunk_identity *identity);
struct cached_chunk *cache_find_serial(uint64_t serial);

/* Makes room, and adds a chunk, which is yet to be decoded if it has filters. It takes `stored`
 * over, unless it gives NULL. `inside_bytes` is how much of the chunk lies within its dataset. */
struct cached_chunk *cache_add(const struct chunk_identity *identity, uint8_t *stored,
                               uint64_t inside_bytes, bool is_ahead);

/* One of these follows its decoding. The second is for one that failed, and frees it. */
void cache_keep(struct cached_chunk *chunk);
void cache_remove(struct cached_chunk *chunk);

/* A read takes so many of its bytes. */
void cache_note_use(struct cached_chunk *chunk, uint64_t bytes);

/* After a thread has copied from those bytes of it. False if they may have been lost, and then the
 * chunk is no longer found. It may give the lock up meanwhile, and the chunk may be gone after it.
 */
bool cache_unpin(struct cached_chunk *chunk, struct span copied);

/* HDF5 alone would keep so much of a dataset that is being read. */
void cache_note_hdf5_cache(uint64_t bytes);

size_t cache_chunk_count(void);
bool cache_has_been_full(void);

/* What the chunks that are yet to be decoded take, and what all may. */
uint64_t cache_undecoded_bytes(void);
uint64_t cache_limit_bytes(void);

/* In the child of a fork, where their threads are gone. */
void cache_drop_pins(void);

#endif

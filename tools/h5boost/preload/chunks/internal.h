/* What the cache, its policy and the decoders share. */
#ifndef H5BOOST_PRELOAD_CHUNKS_INTERNAL_H
#define H5BOOST_PRELOAD_CHUNKS_INTERNAL_H

#include "h5boost/preload/chunks/chunks.h"

struct cache_list {
    TAILQ_HEAD(, cached_chunk) chunks;
    size_t count;
    uint64_t plain_bytes;
};

#define EMPTY_CACHE_LIST(list)                                                                     \
    {                                                                                              \
        .chunks = TAILQ_HEAD_INITIALIZER((list).chunks)                                            \
    }

static inline uint64_t key_of(const struct chunk_identity *identity)
{
    uint64_t decoding = mix64((uintptr_t)identity->filters + identity->skipped);

    return mix64(identity->hash[0] + mix64(decoding + identity->plain_bytes)) >> 1;
}

/* To the end of that list; or off its own, for NULL. */
void chunk_move(struct cached_chunk *chunk, struct cache_list *list);

/* One of these follows its decoding. The second is for one that failed, and frees it. */
void cache_keep(struct cached_chunk *chunk);
void cache_remove(struct cached_chunk *chunk);

/* In the child of a fork, where their threads are gone. */
void cache_drop_pins(void);

/* Decodes one chunk, and is false if none is queued. */
bool decoders_help_once(struct recipient *recipient);

/* For how long each chunk stays. The first gives a new one its serial number. */
void keeping_admit(struct cached_chunk *chunk);
void keeping_count_added(uint64_t bytes);

/* Puts a decoded chunk on the list that its use so far calls for. */
void keeping_file(struct cached_chunk *chunk);

/* The next to go before that chunk is added, or NULL. */
struct cached_chunk *keeping_choose_victim(const struct chunk_identity *added, bool is_ahead,
                                           bool has_room);

/* Of those that can go at all; or NULL. */
struct cached_chunk *keeping_least_needed(void);

/* Whether its memory is to be lent to the kernel. */
bool keeping_wants_loan(const struct cached_chunk *chunk);

/* Memory that the kernel may take back whenever a program needs it. A page that it has taken reads
 * as zeros. So one word of each page that is not zero is noted, and looked at after each use. */

struct loan;

/* For the caller to free. NULL if the memory spans no whole page, or there is none for this. */
struct loan *loan_prepare(struct span memory);

/* From then on, whoever has read some of the memory must ask afterwards whether that was intact. */
void loan_begin(const struct loan *loan);
bool loan_is_intact(const struct loan *loan, struct span part);

#endif

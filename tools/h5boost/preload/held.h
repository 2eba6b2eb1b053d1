/* The chunks that HDF5 alone would certainly have in its cache. It would not look at the file for
 * them, where another process may have put something else by now, and so neither do we.
 *
 * This follows HDF5's rules, as lib/model does, for as long as it is told of every read of the
 * dataset. After that it is sure only of the latest chunk. All of these need the lock. */
#ifndef H5BOOST_PRELOAD_HELD_H
#define H5BOOST_PRELOAD_HELD_H

#include "base/map.h"
#include "codec/grid.h"
#include "dataset/layout.h"

#include <sys/queue.h>

/* Calls that use the chunk cache of a dataset which we do not learn. A direct read evicts its
 * chunk, even where there is room for all. */
enum unseen { UNSEEN_READ, UNSEEN_DIRECT_READ, UNSEEN_KINDS };

/* Of the reads through one id. A zeroed one holds nothing. */
struct held_chunks {
    bool is_exact;
    bool has_room_for_all; /* so it never evicts, whoever reads */

    /* private */
    struct cache cache;
    uint64_t capacity, finished;
    uint64_t unseen[UNSEEN_KINDS];   /* how many it has allowed for */
    TAILQ_HEAD(, held_chunk) chunks; /* the next to go first */
    struct map by_slot;
};

void held_start(struct held_chunks *held, const struct grid *grid, const struct cache *cache);
void held_free(struct held_chunks *held);

/* The dataset has had a read that held_visit has not, or one of a hole. */
void held_lose_track(struct held_chunks *held);

/* The process makes such a call. This alone needs no lock. */
void held_note_unseen(enum unseen kind);

/* Before a read is served: forgets what those calls may have evicted. */
void held_allow_for_unseen(struct held_chunks *held);

/* A read takes so many bytes of the chunk at that place, in HDF5's order. Gives the serial number
 * of what it held, or NO_SERIAL. */
uint64_t held_visit(struct held_chunks *held, const struct grid *grid, const uint64_t *at,
                    uint64_t bytes);

/* What that read then got. */
void held_note_serial(struct held_chunks *held, const struct grid *grid, const uint64_t *at,
                      uint64_t serial);

bool held_has(const struct held_chunks *held, const struct grid *grid, const uint64_t *at);

#endif

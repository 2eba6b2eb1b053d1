/* The chunks that HDF5 alone would certainly have in its cache. It would not look at the file for
 * them, where another process may have put something else by now, and so neither do we.
 *
 * That is certain until the cache has first been full or two chunks have met in a slot, and after
 * that only for the one chunk that is read over and over. All of these need the lock. */
#ifndef H5BOOST_PRELOAD_HELD_H
#define H5BOOST_PRELOAD_HELD_H

#include "base/map.h"
#include "codec/grid.h"

/* Of the reads through one id. A zeroed one holds nothing. */
struct held_chunks {
    uint64_t capacity, slots; /* of that cache */
    bool has_room_for_all;
    bool is_full; /* or may be */

    /* private */
    struct map by_slot; /* the number of its chunk, plus one */
    struct map serials; /* from a chunk's number */
};

void held_start(struct held_chunks *held, const struct grid *grid, uint64_t capacity,
                uint64_t slots);
void held_free(struct held_chunks *held);

/* Before each served read. `follows_others` if the dataset has had reads that were not noted. */
void held_note_read(struct held_chunks *held, const struct grid *grid, const struct overlap *read,
                    bool follows_others);

/* What that read got for one of its chunks. */
void held_note_serial(struct held_chunks *held, uint64_t number, uint64_t serial);

/* NO_SERIAL unless it is held. */
uint64_t held_serial(const struct held_chunks *held, uint64_t number);

#endif

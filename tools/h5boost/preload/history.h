/* How a dataset has been read, across its opens. All of it is a hint: keys may collide, and no byte
 * depends on it. It needs the lock. */
#ifndef H5BOOST_PRELOAD_HISTORY_H
#define H5BOOST_PRELOAD_HISTORY_H

#include "../tally.h"

#include <stdbool.h>

/* The order of its reads, for read_ahead.c. Chunks are given by their numbers. */
struct order {
    bool has_begun;
    uint64_t first, last; /* the corners of the latest read */
    unsigned axis;        /* along which they move */
    uint64_t stride;      /* in chunks; 0 if they leave no gaps */
    uint64_t run;         /* moves in a row that were in order */
    uint64_t ahead_to;    /* the last corner of what has been fetched ahead */
};

/* Valid until the lock is released. */
struct order *history_order(uint64_t key);

void history_note_outcome(uint64_t key, enum reason outcome);

/* At an open: REASON_NONE if it is worth studying, or else why its latest read was passed on. */
enum reason history_note_open(uint64_t key);

#endif

/* Fetching the chunks of the next reads, where reads run in order. Other threads then decode them
 * while the program works. */
#ifndef H5BOOST_PRELOAD_READ_AHEAD_H
#define H5BOOST_PRELOAD_READ_AHEAD_H

#include "fetch.h"

/* `overlap` has the chunks of this read. It needs the lock, and may give it up meanwhile. A failure
 * only ends it. */
void read_ahead(struct gathering *gathering, const struct overlap *overlap);

/* A read has wanted that chunk, and got it so. It needs the lock. */
void read_ahead_note_wanted(struct history *history, uint64_t number,
                            const struct fetched *fetched);

#endif

/* A chunk's way from the file into the cache, on the thread that reads. */
#ifndef H5BOOST_PRELOAD_GATHER_INTERNAL_H
#define H5BOOST_PRELOAD_GATHER_INTERNAL_H

#include "h5boost/preload/gather/gather.h"

struct fetched {
    struct cached_chunk *chunk; /* NULL for a hole. Valid until the lock is released. */
    bool was_read;              /* from the file, just now */
    bool is_new;                /* in the cache */
};

/* The chunk with that number. It needs the lock, and gives it up if it has to call HDF5. */
int fetch_chunk(struct gathering *gathering, uint64_t number, bool is_ahead,
                struct fetched *fetched);

/* Fetching the chunks of the next reads, where reads run in order. Other threads then decode them
 * while the program works. */

/* `overlap` has the chunks of this read. It needs the lock, and may give it up meanwhile. A failure
 * only ends it. */
void read_ahead(struct gathering *gathering, const struct overlap *overlap);

/* A read has wanted that chunk, and got it so. It needs the lock. */
void read_ahead_note_wanted(struct history *history, uint64_t number,
                            const struct fetched *fetched);

#endif

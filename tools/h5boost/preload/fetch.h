/* A chunk's way from the file into the cache, on the thread that reads. */
#ifndef H5BOOST_PRELOAD_FETCH_H
#define H5BOOST_PRELOAD_FETCH_H

#include "cache.h"
#include "gather.h"

struct fetched {
    struct cached_chunk *chunk; /* NULL for a hole. Valid until the lock is released. */
    bool was_read;              /* from the file, just now */
    bool is_new;                /* in the cache */
};

/* The chunk with that number. It needs the lock, and gives it up if it has to call HDF5. */
int fetch_chunk(struct gathering *gathering, uint64_t number, bool is_ahead,
                struct fetched *fetched);

#endif

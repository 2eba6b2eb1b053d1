/* A dataset whose reads can be served, for as long as one id has it open. */
#ifndef H5BOOST_PRELOAD_SERVED_DATASET_H
#define H5BOOST_PRELOAD_SERVED_DATASET_H

#include "../tally.h"
#include "base/map.h"
#include "codec/grid.h"
#include "dataset/chunk_cache.h"
#include "dataset/filter.h"

/* What HDF5 does to the buffer where a chunk was never written. */
enum hole_kind { HOLE_UNKNOWN, HOLE_UNTOUCHED, HOLE_FILLED };

struct served_dataset {
    /* These never change. */
    struct grid grid;
    const struct filters *filters; /* from filter_lists.h */
    struct cache own_cache;        /* HDF5's; known only where there is no filter */
    uint64_t history_key;

    /* The lock guards all that follows. */
    unsigned users; /* the table, and each read */

    /* The chunks that have been fetched through this id: from a chunk's number to its serial number
     * in the cache, or to SERIAL_OF_HOLE. Only these are used with no new look at the file. */
    struct map fetched;

    enum hole_kind hole_kind;
    uint8_t *fill_row; /* a chunk's last axis of fill values. Once set, it never changes. */

    /* For thrashing.c. */
    uint64_t latest_first_chunk;
    uint64_t wasted_bytes;
};

/* What is known of a dataset, before any of a read's other arguments. */
struct verdict {
    struct served_dataset *dataset; /* or NULL, for that reason */
    enum reason reason;
    bool is_final; /* the reason holds for as long as the id does */
};

#endif

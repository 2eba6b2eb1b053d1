/* A dataset whose reads can be served, for as long as one id has it open. */
#ifndef H5BOOST_PRELOAD_SERVED_DATASET_H
#define H5BOOST_PRELOAD_SERVED_DATASET_H

#include "../tally.h"
#include "base/map.h"
#include "codec/grid.h"
#include "dataset/filter.h"
#include "held.h"
#include "stamp.h"

/* What HDF5 does to the buffer where a chunk was never written. */
enum hole_kind { HOLE_UNKNOWN, HOLE_UNTOUCHED, HOLE_FILLED };

#define RECENT_CHUNKS 8

/* What gain.c keeps of a dataset's reads. */
struct gain_record {
    bool knows_cache;
    uint64_t cache_chunks; /* how many HDF5's own cache holds */
    bool fits_unlocked;    /* that is all of them, and the file is not locked */

    uint64_t refetches; /* of chunks that our cache had no room to keep */

    uint64_t recent[RECENT_CHUNKS]; /* the first chunks of reads, plus one; the latest first */
    uint64_t wasted_bytes;          /* by HDF5, on reads from the latest of those */
    uint64_t hits_in_a_row;         /* that its cache would have had */
    unsigned miss_score;
    bool is_left_to_hdf5;

    /* Where each served read fetches its chunks anew. */
    struct map loaded_at; /* from a chunk's number to `loads` after HDF5 would have fetched it */
    uint64_t loads;
    uint64_t hit_score;
    bool hits_often;
};

struct served_dataset {
    /* These never change. */
    struct grid grid;
    const struct filters *filters; /* from filter_lists.h */
    struct stamped_file file;
    int *hdf5_descriptor; /* where its driver keeps the file's */
    uint64_t place_key;   /* a hash of its file and its address */

    /* The lock guards all that follows. */
    unsigned users; /* the table, and each read */

    struct history *history; /* which it shares with the dataset's other ids */
    struct held_chunks held;

    enum hole_kind hole_kind;
    uint8_t *fill_value; /* once it is set, it never changes */

    struct gain_record gain;
};

/* What is known of a dataset, before any of a read's other arguments. */
struct verdict {
    struct served_dataset *dataset; /* or NULL, for that reason */
    enum reason reason;
    bool is_final; /* the reason holds for as long as the id does */
};

#endif

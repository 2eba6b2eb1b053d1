/* Where a dataset's chunks are kept: the one way in which a rewrite reads and writes them. */
#ifndef REWRITE_STORE_H
#define REWRITE_STORE_H

#include "codec/coder.h"
#include "dataset/dataset.h"
#include "dataset/plugin_guard.h"
#include "hdf5/h5.h"
#include "rewrite/chunk_set.h"

enum store_kind {
    STORE_DIRECT,       /* HDF5 moves the stored bytes, and we run the filters */
    STORE_THROUGH_HDF5, /* HDF5 moves the values: for a plugin's filter, or data with no chunks */
    STORE_SCRATCH,      /* a file of plain chunks, end to end */
};

struct store {
    enum store_kind kind;
    const struct dataset *dataset;
    struct grid grid; /* data with no chunks is cut into runs; a scalar has no grid */
    struct chunk_set chunks;
    bool has_short_chunks; /* with no filter, which HDF5 hands out only by value */

    /* The value that a missing chunk has, or NULL for zeros. Where HDF5 is told never to fill, and
     * leaves such cells undefined, it is the fill value all the same. */
    const void *fill;

    hid_t id; /* the caller's, open with no chunk cache */
    hid_t type;
    int scratch_fd;
    const char *scratch_dir;
};

/* The grid that a store of this dataset has. It must have an axis and an element. */
int store_grid(const struct dataset *dataset, struct grid *grid);

/* For a dataset that was inspected with INSPECT_ALL; it and its id must outlive the store. The set
 * of chunks starts empty. store_close is due even after a failure. */
int store_open(struct store *store, const struct dataset *dataset, hid_t id);

/* Sets the chunks to those that are in the file. */
int store_find_chunks(struct store *store);

/* The filters that we run for it. */
const struct filters *store_filters(const struct store *store);

/* Whether the chunk lies on an edge where the dataset's chunks are not filtered. */
bool store_skips_filters(const struct store *store, uint64_t number);

/* HDF5 serves one thread at a time, so threads fetch and put between these. */
int store_lock(const struct store *store);
void store_unlock(const struct store *store);

/* Adds a chunk to the buffer, as store_decode takes it. */
int store_fetch(const struct store *store, uint64_t number, struct buffer *into, uint32_t *skipped);

/* As coder_decode, with the chunk named in a failure. A chunk that lacks only padding may stay
 * short. It needs no lock. */
int store_decode(const struct store *store, struct coder *coder, uint64_t number, uint32_t skipped,
                 struct span *data);

/* Takes a chunk that store_filters have encoded. */
int store_put(const struct store *store, uint64_t number, struct span data, uint32_t skipped);

/* Names the chunk in the recorded failure, and gives -1. */
int store_blame_chunk(const struct store *store, uint64_t number);

/* A dataspace of the dataset with the box selected, or a negative id. */
hid_t store_select(hid_t id, const struct box *box);

void store_close(struct store *store);

/* Whether a chunk holds all its elements. HDF5 does not ask: it gives whatever lies past the end of
 * one that is too short. */

struct plain_sizes store_plain_sizes(const struct store *store, uint64_t number);

/* Fails unless each chunk of a dataset that has no filter holds its elements, and no more than a
 * chunk. */
int store_check_listed_sizes(const struct store *store);

/* The same for a stored chunk that szip has encoded, or that has skipped its plugin. */
int store_check_stated_size(const struct store *store, uint64_t number);

/* Calls `read`, which reads that box through HDF5, and fails if a chunk there decodes to a wrong
 * size. Only a box within one chunk may meet a short one. */
int store_read_checked(const struct store *store, const struct box *box, int (*read)(void *context),
                       void *context);

/* Chunks of integers that scale-offset cannot shorten. HDF5 writes them at their full width, which
 * some of its releases (1.14.6 is one) then refuse to read. So they are stored without that filter.
 */

/* Whether the store has that filter, and the chunk may be such a one. */
bool scale_offset_gains_nothing(const struct store *store, uint64_t number, struct span plain);

/* Stores it under those of the other filters that our coder has. */
int scale_offset_put_without(const struct store *store, uint64_t number, struct span plain);

#endif

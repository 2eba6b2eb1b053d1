/* Where a dataset's chunks are kept, and the way to them. */
#ifndef CHUNKIO_STORE_H
#define CHUNKIO_STORE_H

#include "chunkio/chunk_set.h"
#include "codec/coder.h"
#include "dataset/dataset.h"
#include "hdf5/calls.h"

struct store;

struct store_route {
    bool calls_hdf5; /* which serves one thread at a time */

    /* Adds a chunk to the buffer, as store_decode takes it. */
    int (*fetch)(const struct store *store, uint64_t number, struct buffer *into,
                 uint32_t *skipped);

    /* Takes a chunk that store_filters have encoded. */
    int (*put)(const struct store *store, uint64_t number, struct span data, uint32_t skipped);
};

/* HDF5 moves the stored bytes, and we run the filters. Any other route moves plain chunks. */
extern const struct store_route route_as_stored;

struct chunk_address {
    uint64_t offset;
    uint32_t bytes, skipped;
};

struct store {
    const struct store_route *route;
    const struct dataset *dataset;
    struct grid grid; /* data with no chunks is cut into runs; a scalar has no grid */
    struct chunk_set chunks;
    bool has_short_chunks; /* with no filter, which HDF5 hands out only by value */

    /* The value that a missing chunk has, or NULL for zeros. Where HDF5 is told never to fill, and
     * leaves such cells undefined, it is the fill value all the same. */
    const void *fill;

    const struct hdf5_calls *calls;
    hid_t id; /* the caller's, open with no chunk cache */
    hid_t type;

    /* Unless NULL, where each of the chunks lies in the file `fd`. All threads then fetch at once,
     * with no HDF5, and neighbours with one request. */
    struct chunk_address *addresses;
    int fd;
    const char *scratch_dir; /* of a file that is no dataset's */
};

static inline bool store_runs_filters(const struct store *store)
{
    return store->route == &route_as_stored;
}

/* The filters that we run for it. */
const struct filters *store_filters(const struct store *store);

/* Whether the chunk lies on an edge where the dataset's chunks are not filtered. */
bool store_skips_filters(const struct store *store, uint64_t number);

/* Some chunks, end to end. */
struct chunk_bundle {
    const uint64_t *numbers;
    size_t count;
    struct buffer bytes;

    /* Each has `count`. */
    size_t *ends;
    uint32_t *skipped;
};

static inline struct span bundle_chunk(const struct chunk_bundle *bundle, size_t index)
{
    size_t start = index > 0 ? bundle->ends[index - 1] : 0;

    return (struct span){bundle->bytes.bytes + start, bundle->ends[index] - start};
}

/* Any thread may call these. The first fills the bundle, in place of what it held. */
int store_fetch(const struct store *store, struct chunk_bundle *bundle);
int store_put(const struct store *store, const struct chunk_bundle *bundle);

struct plain_sizes store_plain_sizes(const struct store *store, uint64_t number);

/* As coder_decode, with the chunk named in a failure. A chunk that lacks only padding may stay
 * short. */
int store_decode(const struct store *store, struct coder *coder, uint64_t number, uint32_t skipped,
                 struct span *data);

/* Names the chunk in the recorded failure, and gives -1. */
int store_blame_chunk(const struct store *store, uint64_t number);

#endif

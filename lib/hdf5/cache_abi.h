/* HDF5's own structs of an open dataset's chunk cache. No call shows what a cache holds, or changes
 * its size while the dataset is open. These are private, so check them against a dataset whose
 * cache is known before you trust them. */
#ifndef HDF5_CACHE_ABI_H
#define HDF5_CACHE_ABI_H

#include "hdf5/abi.h"

#define ABI_CHUNK_AXES 33 /* H5O_LAYOUT_NDIMS */

/* The start of H5D_t. The cache lies somewhere within what all of a dataset's ids share. */
struct abi_dataset {
    uint64_t location[3], path[3];
    uint8_t *shared;
};

#define ABI_MOST_SHARED_BYTES 8192

/* H5D_rdcc_ent_t. Two counts follow it, of the bytes that are yet to be read and written, and then
 * its end. They have 32 bits each, or 64 where hdf5_has_wide_chunks. */
struct abi_cached_chunk {
    bool is_locked, is_dirty, is_deleted;
    unsigned skips_filters; /* at an edge */
    uint64_t at[ABI_CHUNK_AXES];
};

struct abi_cached_chunk_end {
    uint64_t address, stored_bytes, number;
    const uint8_t *bytes; /* NULL while it is being evicted */
    unsigned slot;
    const struct abi_cached_chunk *next;
};

/* The start of H5D_rdcc_t. It is all zeros unless the dataset is chunked. */
struct abi_chunk_cache {
    unsigned new_chunks, hits, misses, stores;
    size_t most_bytes, slot_count;
    double w0;
    const struct abi_cached_chunk *oldest, *newest, *displaced;
    size_t bytes;
    int chunks;
    uint64_t latest_lookup[ABI_CHUNK_AXES + 5];
    const struct abi_cached_chunk **slots;
};

#endif

/* What h5boost serves and compresses, and the sizes that it goes by. h5prof asks the same rules for
 * its offer. */
#ifndef ACCESS_BOOST_RULES_H
#define ACCESS_BOOST_RULES_H

#include "codec/coder.h"
#include "dataset/dataset.h"

#include <linux/magic.h>

#define XFS_TYPE 0x58465342 /* which older headers lack */

/* Below this, zlib has decoded a dataset before it could be studied. */
#define LEAST_BOOSTED_BYTES (16 * KIB)

/* A read of one smaller chunk is left to HDF5. */
#define LEAST_GAINING_CHUNK_BYTES 512

/* Under the quicker codecs, smaller chunks gain only in a large read. One that keeps this share of
 * its size is noise, which is only copied, and gains only where the program's buffer is fresh. */
#define LEAST_QUICK_CHUNK_BYTES (16 * KIB)
#define LARGE_READ_CHUNKS 4
#define LARGE_READ_BYTES (4 * MIB)
#define LEAST_NOISE_SHARE 0.9
#define LARGE_NOISE_BYTES (32 * MIB)

/* A chunk is in memory twice while it is decoded, and the next one is fetched meanwhile. */
#define LEAST_CHUNKS_IN_MEMORY 4

#define LEAST_BOOST_MEMORY_BYTES MIB

/* By default a process takes at most this share of what is free, and these bytes. */
#define FREE_MEMORY_DIVISOR 8
#define MOST_DEFAULT_BOOST_BYTES (2 * GIB)

/* So many requests to slow storage are in flight at once. A read of fewer chunks than the second
 * gains little by that. */
#define MOST_BOOSTED_REQUESTS 32
#define LEAST_CHUNKS_IN_FLIGHT 8

/* HDF5 takes as long over each step of a selection that is no box as over so many bytes of a
 * chunk. Fewer steps are over before a read could be served. */
#define BYTES_PER_SELECTION_STEP 64
#define LEAST_COSTLY_STEPS 4096

/* HDF5 itself decodes one chunk of each source of a virtual dataset, as it opens it. */
#define LEAST_BOOSTED_SOURCE_CHUNKS 8

/* It always keeps this much, though nothing has been wanted again. */
#define LEAST_TRIAL_BYTES (4 * MIB)

/* Smaller chunks are left to zlib; or are not handed to another thread, the more so the quicker
 * their codec is. */
#define LEAST_DEFLATED_BYTES KIB
#define LEAST_AHEAD_BYTES (4 * KIB)
#define LEAST_QUICK_AHEAD_BYTES (32 * KIB)
#define LEAST_LZ4_AHEAD_BYTES (128 * KIB)
#define AHEAD_MEMORY_DIVISOR 4

/* Its output may be so much larger than the stock filter's. The rest of the promised 1% and 3% is
 * for what no trial saw. */
#define MOST_BOOSTED_GROWTH 1.006
#define MOST_GROWTH_AT_GZIP_1 1.02

/* What shrinks to less than this share, zlib may shrink to a third of ours in one chunk and not in
 * the next. So only a wide margin will do. */
#define ERRATIC_SHARE (1.0 / 64)
#define MOST_ERRATIC_GROWTH 0.6

/* Fewer elements are mapped one by one before a selection could be changed. */
#define LEAST_RESHAPED_ELEMENTS 1024

/* The file systems, by statfs's type, whose time stamps can show that a file is unchanged. */
static inline bool boost_trusts_stamps(uint32_t type)
{
    return type == EXT4_SUPER_MAGIC || type == XFS_TYPE || type == BTRFS_SUPER_MAGIC;
}

static inline uint64_t boost_default_memory(uint64_t free_bytes)
{
    uint64_t share = min_u64(free_bytes / FREE_MEMORY_DIVISOR, MOST_DEFAULT_BOOST_BYTES);

    return max_u64(share, LEAST_BOOST_MEMORY_BYTES);
}

static inline bool boost_has_room_for_chunk(const struct layout *layout, uint64_t memory_bytes)
{
    return layout_chunk_bytes(layout) <= memory_bytes / LEAST_CHUNKS_IN_MEMORY;
}

/* Of its memory: for chunks that are compressed ahead, and for adding to HDF5's own caches. Its
 * cache of decoded chunks has what those two leave. */
static inline uint64_t boost_bytes_for_ahead(uint64_t memory_bytes)
{
    return memory_bytes / AHEAD_MEMORY_DIVISOR;
}

static inline uint64_t boost_bytes_for_hdf5(uint64_t memory_bytes)
{
    return memory_bytes - boost_bytes_for_ahead(memory_bytes);
}

static inline bool boost_is_compressor(const struct filter *filter)
{
    return filter->id != FILTER_SHUFFLE && filter->id != FILTER_FLETCHER32;
}

/* Whether handing so many bytes to another thread pays. */
static inline bool boost_shares_out(const struct filter *filter, uint64_t bytes)
{
    if (filters_stock_speed(&(struct filters){filter, 1}) == STOCK_IS_SLOW)
        return bytes >= LEAST_AHEAD_BYTES;
    return bytes >= (filter->id == FILTER_LZ4 ? LEAST_LZ4_AHEAD_BYTES : LEAST_QUICK_AHEAD_BYTES);
}

/* Whether its own codec does that filter's work on so many bytes, if it has one. The output of
 * liblzf depends on where its input lies in memory, and so on our threads. */
static inline bool boost_compresses(const struct filter *filter, uint64_t bytes)
{
    if (filter->id == FILTER_GZIP)
        return filter->parameters[0] > 0 && bytes >= LEAST_DEFLATED_BYTES;
    return filter->id == FILTER_LZF || boost_shares_out(filter, bytes);
}

/* It takes the first effort whose output is small enough, or else this. */
#define LEFT_TO_STOCK EFFORTS

static inline bool is_gzip_1(const struct filter *filter)
{
    return filter->id == FILTER_GZIP && filter->parameters[0] == 1;
}

static inline enum effort boost_first_effort(const struct filter *filter)
{
    return is_gzip_1(filter) ? EFFORT_LEAST : EFFORT_USUAL;
}

/* Only gzip has them all, and zstd and lzf a greater one. */
static inline enum effort boost_effort_after(const struct filter *filter, enum effort effort)
{
    if (effort == EFFORT_LEAST)
        return EFFORT_USUAL;
    if (effort == EFFORT_USUAL &&
        (filter->id == FILTER_GZIP || filter->id == FILTER_ZSTD || filter->id == FILTER_LZF))
        return EFFORT_MORE;
    return effort == EFFORT_MORE && filter->id == FILTER_GZIP ? EFFORT_STOCK : LEFT_TO_STOCK;
}

/* The two shares are of the plain bytes. */
static inline bool boost_is_small_enough(const struct filter *filter, enum effort effort,
                                         double own_share, double stock_share)
{
    if (filter->id == FILTER_GZIP && effort != EFFORT_STOCK && own_share < ERRATIC_SHARE)
        return own_share <= MOST_ERRATIC_GROWTH * stock_share;
    return own_share <=
           (is_gzip_1(filter) ? MOST_GROWTH_AT_GZIP_1 : MOST_BOOSTED_GROWTH) * stock_share;
}

/* Under a filter that rounds, the values depend on how often a chunk is stored and read back. So
 * they may under any plugin that we do not know. */
static inline bool boost_may_change_cache(const struct dataset *dataset)
{
    for (size_t i = 0; i < dataset->filters.count; i++) {
        const struct filter *filter = &dataset->filters.items[i];
        if (filter_is_lossy(filter) ||
            (filter->id >= FIRST_PLUGIN_FILTER && filter->id != FILTER_BZIP2 &&
             !coder_handles(&(struct filters){filter, 1})))
            return false;
    }
    return true;
}

/* The first of a dataset's filters, up to its compressor, if it runs those ahead; else none. */
static inline struct filters boost_filters_ahead(const struct dataset *dataset)
{
    const struct filters *all = &dataset->filters;
    struct filters first = {all->items, 0};
    uint64_t chunk_bytes = layout_chunk_bytes(&dataset->layout);

    while (first.count < all->count && !boost_is_compressor(&all->items[first.count]))
        first.count++;
    if (first.count++ == all->count || !coder_handles(&first) ||
        !boost_compresses(&first.items[first.count - 1], chunk_bytes) ||
        !boost_shares_out(&first.items[first.count - 1], chunk_bytes))
        first.count = 0;
    return first;
}

/* Why none of a dataset's reads is served. */
enum boost_obstacle {
    OBSTACLE_NONE,
    OBSTACLE_MPI,
    OBSTACLE_SWMR,
    OBSTACLE_PAGE_BUFFER,
    OBSTACLE_NOT_CHUNKED,
    OBSTACLE_SMALL,
    OBSTACLE_ADDRESSES,
    OBSTACLE_FILTER,
    OBSTACLE_LARGE_CHUNK,
};

/* How its file is open. */
struct boost_file {
    bool has_mpi, is_swmr, is_writable, has_local_driver, has_page_buffer;
};

/* Whether h5boost may read the file itself, and watch for other processes' writes. */
static inline bool boost_uses_descriptor(struct boost_file file)
{
    return file.has_local_driver && !file.is_writable;
}

/* Serving would change which pages a page buffer holds, and they cannot be evicted after another
 * process's write. */
static inline enum boost_obstacle boost_file_obstacle(struct boost_file file)
{
    if (file.has_mpi)
        return OBSTACLE_MPI;
    if (file.is_swmr)
        return OBSTACLE_SWMR;
    return file.has_page_buffer && boost_uses_descriptor(file) ? OBSTACLE_PAGE_BUFFER
                                                               : OBSTACLE_NONE;
}

static inline enum boost_obstacle
boost_dataset_obstacle(const struct dataset *dataset, uint64_t least_bytes, uint64_t memory_bytes)
{
    const struct layout *layout = &dataset->layout;

    if (dataset->storage != STORAGE_CHUNKED || layout->shape.rank == 0)
        return OBSTACLE_NOT_CHUNKED;
    if (layout_bytes(layout) < least_bytes)
        return OBSTACLE_SMALL;
    if (datatype_holds_addresses(&dataset->type))
        return OBSTACLE_ADDRESSES;
    if (!coder_handles(&dataset->filters))
        return OBSTACLE_FILTER;
    return boost_has_room_for_chunk(layout, memory_bytes) ? OBSTACLE_NONE : OBSTACLE_LARGE_CHUNK;
}

/* Whether the sources of a virtual dataset, if they are like this one, are worth opening. */
static inline bool boost_takes_source(const struct layout *layout)
{
    return layout->filtered && layout_chunks(layout) >= LEAST_BOOSTED_SOURCE_CHUNKS;
}

/* Whether it pays to keep such chunks for a program that returns to them, under any codec. */
static inline bool boost_saves_returning(uint64_t chunk_bytes, double stored_share)
{
    return chunk_bytes >= LEAST_QUICK_CHUNK_BYTES && stored_share < LEAST_NOISE_SHARE;
}

/* Whether so many steps take HDF5 longer than h5boost takes for the chunks that they are in. */
static inline bool boost_saves_selecting(uint64_t steps, uint64_t touched_bytes)
{
    return steps >= LEAST_COSTLY_STEPS &&
           capped_product(steps, BYTES_PER_SELECTION_STEP) >= touched_bytes;
}

/* Whether a read of so many chunks, which are stored in that share of their size, takes HDF5 longer
 * to decode than h5boost to serve. */
static inline bool boost_saves_decoding(enum stock_speed stock, uint64_t chunk_bytes,
                                        uint64_t chunks, double stored_share)
{
    uint64_t shared_bytes = chunks >= LARGE_READ_CHUNKS ? capped_product(chunks, chunk_bytes) : 0;

    if (stock == STOCK_IS_SLOW)
        return true;
    if (stock == STOCK_IS_QUICK)
        return shared_bytes >= LARGE_READ_BYTES;
    if (stored_share >= LEAST_NOISE_SHARE)
        return shared_bytes >= LARGE_NOISE_BYTES;
    return shared_bytes >= LARGE_READ_BYTES || chunk_bytes >= LEAST_QUICK_CHUNK_BYTES;
}

#endif

/* What HDF5's versions do differently, as one question each. They are asked of any version: the one
 * that we are built with (h5_built_version), a preloaded library's, or one that a trace names.
 *
 * No code outside this folder compares versions. Calls whose form differs are wrapped beside this
 * file, and the layouts that differ are in abi.h and driver_abi.h. */
#ifndef HDF5_VERSIONS_H
#define HDF5_VERSIONS_H

#include "base/label.h"
#include "hdf5/chunk_cache.h"

#define MAX_CHUNK_BYTES (4 * GIB - 1) /* HDF5's own limit before 2.0 */

#define UNKNOWN_MINOR_VERSION UINT16_MAX /* a trace of format 1 has only the major number */

/* All 0 where it is not known. */
struct hdf5_version {
    uint16_t major, minor, release;
};

/* Such as "1.14.6", or "1.x". */
static inline struct label label_hdf5_version(const struct hdf5_version *version)
{
    if (version->minor == UNKNOWN_MINOR_VERSION)
        return label_format("%d.x", version->major);
    return label_format("%d.%d.%d", version->major, version->minor, version->release);
}

static inline bool hdf5_since(struct hdf5_version hdf5, int major, int minor, int release)
{
    if (hdf5.major != major)
        return hdf5.major > major;
    return hdf5.minor != minor ? hdf5.minor > minor : hdf5.release >= release;
}

/* Each line gives a question its name, and says for which versions the answer is yes. */
#define SINCE(...) hdf5_since(hdf5, __VA_ARGS__)
#define BEFORE(...) (hdf5.major > 0 && !SINCE(__VA_ARGS__))
#define QUESTION(name, answer)                                                                     \
    static inline bool name(struct hdf5_version hdf5)                                              \
    {                                                                                              \
        return answer;                                                                             \
    }

/* clang-format off */

/* Whether abi.h and driver_abi.h have been checked against it. */
QUESTION(hdf5_has_known_abi,             SINCE(1, 10, 0) && BEFORE(3, 0, 0))
QUESTION(hdf5_has_unversioned_drivers,   BEFORE(1, 13, 0))
QUESTION(hdf5_has_map_ids,               !BEFORE(1, 11, 0)) /* which come before attributes' */
QUESTION(hdf5_has_block_space,           SINCE(1, 14, 0))   /* H5S_BLOCK */

/* Whether all its calls, such as H5Ocopy, see the chunks that are only in its cache. */
QUESTION(hdf5_minds_cached_chunks,       SINCE(1, 10, 7))
QUESTION(hdf5_has_wide_chunks,           SINCE(2, 0, 0))    /* of 4 GiB and more */

/* Whether it gives chunks the slots of its cache that lib/model does. */
QUESTION(hdf5_has_known_slots,           SINCE(1, 14, 0) || (SINCE(1, 10, 8) && BEFORE(1, 11, 0)))
QUESTION(hdf5_sieves_bypassed_chunks,    SINCE(2, 0, 0))
QUESTION(hdf5_caches_unallocated_chunks, !SINCE(2, 0, 0))

/* At a dataset's edge, a chunk that was stored without its padding. */
QUESTION(hdf5_refuses_short_chunks,      SINCE(2, 0, 0))

/* Whether a listed chunk's address counts from the start of the file, and not of the superblock. */
QUESTION(hdf5_addresses_have_user_block, SINCE(1, 14, 4))
QUESTION(hdf5_opens_pages_slowly,        BEFORE(1, 14, 0))  /* with one more request */

/* clang-format on */

#undef QUESTION
#undef BEFORE
#undef SINCE

static inline struct cache_rules cache_rules_of(struct hdf5_version hdf5)
{
    return (struct cache_rules){.sieve_bytes = hdf5_sieves_bypassed_chunks(hdf5) ? SIEVE_BYTES : 0,
                                .caches_unallocated = hdf5_caches_unallocated_chunks(hdf5)};
}

/* What it takes to open a paged file, before the buffer is used. */
static inline unsigned paged_open_requests(const struct hdf5_version *reader)
{
    return hdf5_opens_pages_slowly(*reader) ? 4 : 3;
}

/* Of what H5Pget_page_buffer_size gives. From 2.0 on, that is SIZE_MAX until it is set. */
static inline bool page_buffer_is_set(size_t bytes)
{
    return bytes > 0 && bytes < SIZE_MAX;
}

/* The versions of a file's superblock that those releases brought. */
#define SUPERBLOCK_OF_1_8 2
#define SUPERBLOCK_OF_1_10 3

#endif

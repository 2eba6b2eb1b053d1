/* What h5boost shares with its library. Under -v or --verify, all of a command's processes count in
 * one piece of memory, which is whole however they end. */
#ifndef H5BOOST_SHARED_H
#define H5BOOST_SHARED_H

#include "hdf5/versions.h"

#include <stdatomic.h>
#include <stdint.h>
#include <sys/types.h>

/* clang-format off */
enum reason {
    REASON_NONE, /* the read is served */
#define REASON(name, words) REASON_##name,
#include "reasons.def"
    REASON_COUNT
};

/* clang-format on */

enum counter {
    COUNT_SERVED_BYTES,
    COUNT_DECODED,       /* chunks */
    COUNT_DECODED_AHEAD, /* those of them that no read had asked for yet */
    COUNT_CACHED,        /* times that a read found its chunk decoded, or on the way */
    COUNT_RECHECKED,     /* times that such a chunk was first fetched and compared */
    COUNT_CROWDED_OUT,   /* chunks that were dropped for lack of room */
    COUNT_SHARED_NS,     /* of the reading threads, in work that any thread could have done */
    COUNT_REQUESTS,      /* of our own, for so many chunks: */
    COUNT_REQUESTED,
    COUNT_FILTERED,       /* chunks that HDF5 decoded with our gzip */
    COUNT_METADATA_GROWN, /* files whose cache was made larger */

    COUNT_WRITES,
    COUNT_WRITE_NS,
    COUNT_ENCODED,       /* chunks */
    COUNT_ENCODED_AHEAD, /* those of them that had been queued */
    COUNT_VERIFIED,      /* those that the stock filter decoded again, for --verify */
    COUNT_UNUSED,        /* that were queued, and changed before HDF5 asked */
    COUNT_TRIED,         /* that the stock filter encoded too, to compare sizes */
    COUNT_LEFT_TO_STOCK, /* since ours would be larger */
    COUNT_RESHAPED,      /* writes */
    COUNT_KEPT_AHEAD,    /* datasets whose cache was larger between writes: for compressing ahead */
    COUNT_KEPT_FILLING,  /* and for chunks that are filled in parts */
    COUNT_LACKED_MEMORY, /* datasets that went without */
    COUNT_LACKED_DISK,

    COUNT_DIFFERENCES,
    COUNT_WITH_HDF5, /* processes that had a shared HDF5 loaded */
    COUNTERS
};

struct boost_counts {
    pid_t launcher;

    _Atomic uint64_t reads[REASON_COUNT];
    _Atomic uint64_t read_ns[REASON_COUNT];
    _Atomic uint64_t totals[COUNTERS];

    _Atomic uint64_t unknown_hdf5; /* the bytes of an hdf5_version, for REASON_UNKNOWN_HDF5 */

    /* The most that any one process had. */
    _Atomic uint64_t threads;
    _Atomic uint64_t cache_bytes;
    _Atomic uint64_t aside_bytes;  /* for writes */
    _Atomic uint64_t memory_bytes; /* the limit of both together */
};

/* The environment variables by which h5boost instructs the library. */
#define ENV_THREADS "H5BOOST_THREADS"
#define ENV_MEMORY "H5BOOST_MEMORY" /* in bytes */
#define ENV_VERIFY "H5BOOST_VERIFY"
#define ENV_READS_ONLY "H5BOOST_READS_ONLY"
#define ENV_FAST_GZIP "H5BOOST_FAST_GZIP"

/* Where the counts are open in h5boost itself, as a link in /proc, and their name. On another
 * machine the link may lead to anything, and the name then differs. */
#define ENV_TALLY "H5BOOST_TALLY"
#define ENV_TALLY_NAME "H5BOOST_TALLY_NAME"

#endif

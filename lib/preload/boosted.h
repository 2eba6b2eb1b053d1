/* What h5boost tells a profiler in the same process. */
#ifndef PRELOAD_BOOSTED_H
#define PRELOAD_BOOSTED_H

#include <stdbool.h>
#include <stdint.h>

/* It exports a function of this name, which gives the sums of the calling thread's reads. The
 * profiler clears them after each. */
#define BOOSTED_READ_FUNCTION "h5boost_latest_read"

struct boosted_read {
    bool is_served;
    uint64_t decoding_ns; /* that the thread spent decoding, or waiting for others to */
    uint64_t refetches;   /* of chunks that the cache had no room to keep */

    /* Its own, which went through no driver of HDF5's; and the thread's time in them. */
    uint64_t requests, requested_bytes, requesting_ns;
};

#endif

/* What h5boost tells a profiler in the same process. */
#ifndef PRELOAD_BOOSTED_H
#define PRELOAD_BOOSTED_H

#include <stdbool.h>
#include <stdint.h>

/* It exports a function of this name, which gives the calling thread's latest H5Dread. */
#define BOOSTED_READ_FUNCTION "h5boost_latest_read"

struct boosted_read {
    bool is_served;
    uint64_t decoding_ns; /* that the thread spent decoding, or waiting for others to */
    uint64_t refetches;   /* of chunks that the cache had no room to keep */
};

#endif

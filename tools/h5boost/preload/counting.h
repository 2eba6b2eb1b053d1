/* This process's part in the tally. Any thread may call these. */
#ifndef H5BOOST_PRELOAD_COUNTING_H
#define H5BOOST_PRELOAD_COUNTING_H

#include "../tally.h"

/* NULL unless h5boost keeps one, on this machine. */
extern struct tally *shared_tally;

static inline void count(enum counter counter, uint64_t amount)
{
    if (shared_tally)
        shared_tally->counts[counter] += amount;
}

void count_threads(uint64_t threads);
void count_cache(uint64_t bytes, uint64_t limit_bytes);
void count_unknown_hdf5(struct hdf5_version version);

/* Has h5boost end the whole command, which might otherwise wait for this process for ever. */
void count_difference(void);

#endif

/* Storage on which the number of requests decides, and what pages would make of them. */
#ifndef ACCESS_STORAGE_H
#define ACCESS_STORAGE_H

#include "space/pages.h"
#include "space/requests.h"

/* A zeroed one is the page cache, whose costs are among those of the library. */
struct storage_profile {
    double latency_s; /* of each request */
    double bytes_per_s;
};

static inline bool storage_is_given(const struct storage_profile *storage)
{
    return storage && storage->bytes_per_s > 0;
}

/* For requests that are made one after the other. */
static inline double storage_seconds(const struct storage_profile *storage, double requests,
                                     double bytes)
{
    if (!storage_is_given(storage))
        return 0;
    return requests * storage->latency_s + bytes / storage->bytes_per_s;
}

/* What a program's reads of a file would come to, for each size of page, with the data where it is
 * now and the largest buffer. A read of a page or more goes round the buffer. */
struct paged_reads {
    uint64_t metadata_requests;         /* as things are */
    uint64_t tiny_requests, tiny_bytes; /* of raw data, up to TINY_PIECE_BYTES each */
    uint64_t fetched_pages[PAGE_SIZES];
    uint64_t fetched_without_tiny[PAGE_SIZES];
    uint64_t large_requests[PAGE_SIZES], large_bytes[PAGE_SIZES];
};

static inline void paged_reads_add(struct paged_reads *sum, const struct paged_reads *reads)
{
    sum->metadata_requests += reads->metadata_requests;
    sum->tiny_requests += reads->tiny_requests;
    sum->tiny_bytes += reads->tiny_bytes;

    for (size_t i = 0; i < PAGE_SIZES; i++) {
        sum->fetched_pages[i] += reads->fetched_pages[i];
        sum->fetched_without_tiny[i] += reads->fetched_without_tiny[i];
        sum->large_requests[i] += reads->large_requests[i];
        sum->large_bytes[i] += reads->large_bytes[i];
    }
}

#endif

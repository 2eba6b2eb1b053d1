/* Storage on which the number of requests decides, and HDF5's page buffer, which cuts that number.
 */
#ifndef ACCESS_STORAGE_H
#define ACCESS_STORAGE_H

#include "dataset/pages.h"

#include <string.h>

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

#define MOST_BUFFERED_PAGES 64
#define MOST_PAGE_BUFFER_BYTES (256 * MIB)

/* How many pages the largest buffer that we advise holds. */
static inline unsigned most_buffered_pages(uint64_t page_bytes)
{
    return (unsigned)min_u64(MOST_BUFFERED_PAGES, MOST_PAGE_BUFFER_BYTES / page_bytes);
}

/* The pages that it holds, the latest used first. A zeroed one is empty. */
struct page_buffer {
    uint64_t pages[MOST_BUFFERED_PAGES];
    unsigned count;
};

/* Uses a page, and gives whether it had to be fetched. The capacity is at least 1. */
static inline bool page_buffer_misses(struct page_buffer *buffer, unsigned capacity, uint64_t page)
{
    unsigned place = 0;
    while (place < buffer->count && buffer->pages[place] != page)
        place++;

    bool misses = place == buffer->count;
    if (misses && buffer->count < capacity)
        buffer->count++;
    else if (misses)
        place--;

    memmove(buffer->pages + 1, buffer->pages, place * sizeof *buffer->pages);
    buffer->pages[0] = page;
    return misses;
}

/* What a program's reads of a file would come to, for each size of page, with the data where it is
 * now and the largest buffer. A read of a page or more goes round the buffer. */
struct paged_reads {
    uint64_t metadata_requests; /* as things are */
    uint64_t fetched_pages[PAGE_SIZES];
    uint64_t large_requests[PAGE_SIZES], large_bytes[PAGE_SIZES];
};

static inline void paged_reads_add(struct paged_reads *sum, const struct paged_reads *reads)
{
    sum->metadata_requests += reads->metadata_requests;

    for (size_t i = 0; i < PAGE_SIZES; i++) {
        sum->fetched_pages[i] += reads->fetched_pages[i];
        sum->large_requests[i] += reads->large_requests[i];
        sum->large_bytes[i] += reads->large_bytes[i];
    }
}

#endif

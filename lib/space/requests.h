/* Requests to storage, as plain figures and through a model of the page buffer. request_counts.h
 * counts them through HDF5. */
#ifndef SPACE_REQUESTS_H
#define SPACE_REQUESTS_H

#include "base/numbers.h"
#include "hdf5/versions.h"

#include <string.h>

struct request_count {
    double requests, bytes;
};

/* What it takes to open a file and come to each of its objects, without their attributes' values,
 * chunk indexes or data. */
struct listing_requests {
    struct request_count opening, listing;
    struct hdf5_version hdf5; /* that made them */
    double pages;             /* of a paged file, that the listing meets */
};

/* Chunks of a dataset, by their numbers. */
struct chunk_list {
    const uint64_t *numbers;
    size_t count;
};

#define MOST_BUFFERED_PAGES 64
#define MOST_PAGE_BUFFER_BYTES (256 * MIB)

/* How many pages the largest buffer that we advise holds. */
static inline unsigned most_buffered_pages(uint64_t page_bytes)
{
    return (unsigned)min_u64(MOST_BUFFERED_PAGES, MOST_PAGE_BUFFER_BYTES / page_bytes);
}

/* HDF5's page buffer, in memory. It holds the latest used page first, and drops the last.
 * A zeroed one is empty. */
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

#endif

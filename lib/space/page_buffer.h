/* HDF5's page buffer, in memory: it drops the page that was used longest ago. */
#ifndef SPACE_PAGE_BUFFER_H
#define SPACE_PAGE_BUFFER_H

#include "base/numbers.h"

#include <string.h>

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

#endif

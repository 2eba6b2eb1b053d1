/* File-space pages and a page buffer, with which a reader fetches many small things in one request.
 */
#ifndef ADVICE_PAGING_H
#define ADVICE_PAGING_H

#include "access/storage.h"
#include "space/requests.h"

/* A zeroed one is none. */
struct paging {
    uint64_t page_bytes, buffer_bytes;
    bool is_new; /* the file has other pages or none, and must be rewritten */
    bool replaces_pages;
    uint64_t file_bytes; /* that it then has, about */

    double metadata_pages, raw_pages;
};

struct pagings {
    struct paging items[PAGE_SIZES + 1];
    size_t count;
};

/* The file's own pages, and those that would not make it much larger, each with a buffer within
 * that memory. It has none if it reaches other files. */
struct pagings pagings_for(const struct file_contents *contents, uint64_t memory_bytes);

/* Of so many pages, those that so many scattered reads are likely to meet. */
double pages_met(double pages, double reads);

/* How to weigh its time against another's: a rewrite has to be worth it. */
double paging_weighed_seconds(const struct paging *paging, double seconds);

/* What some work on a file comes to, now and with the best pages. */
struct paging_gain {
    struct paging paging; /* none if the file can have none */
    struct request_count present, paged;
};

/* To open the file and list it. */
struct paging_gain paging_for_listing(const struct file_contents *contents,
                                      const struct storage_profile *storage,
                                      const struct listing_requests *count);

/* What a profiled program read, from this file or from alike ones. */
struct program_reads {
    const struct paged_reads *paged;
    struct request_count present;
    double opens;
    struct hdf5_version hdf5;
};

struct paging_gain paging_for_program(const struct file_contents *contents,
                                      const struct storage_profile *storage,
                                      const struct program_reads *reads);

static inline double request_count_seconds(const struct storage_profile *storage,
                                           struct request_count count)
{
    return storage_seconds(storage, count.requests, count.bytes);
}

#endif

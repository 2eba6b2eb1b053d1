/* What a reader asks of storage, counted by doing it through HDF5. The file must not be open, since
 * HDF5 would share its caches. */
#ifndef SPACE_REQUEST_COUNTS_H
#define SPACE_REQUEST_COUNTS_H

#include "base/map.h"
#include "dataset/dataset.h"
#include "hdf5/counting.h"
#include "hdf5/walk.h"
#include "space/requests.h"

/* Gathers a listing's requests during a walk, whose visits may read what they like. */
struct listing_count {
    struct listing_requests total;

    /* private */
    struct io_counts counts;
    const struct walk *walk;
    uint64_t page_bytes;
    struct map blocks, met_pages;
};

/* Opens the file for that walk, as input_open does. `page_bytes` are those that it has, or 0. The
 * count must outlive the file, and listing_count_free is then due. */
hid_t listing_count_open(struct listing_count *count, const char *path, const struct walk *walk,
                         uint64_t page_bytes);

void listing_count_free(struct listing_count *count);

/* To open the file and the dataset, and then to find the chunks. */
int requests_to_find(const struct dataset *dataset, struct chunk_list chunks,
                     struct request_count *opening, struct request_count *index);

/* To do all that and read the chunks whole, which must be stored, through a page buffer. The file
 * has pages of that size. No raw data is really read. */
int requests_through_pages(const struct dataset *dataset, struct chunk_list chunks,
                           uint64_t page_bytes, uint64_t buffer_bytes, struct request_count *raw,
                           struct request_count *metadata);

#endif

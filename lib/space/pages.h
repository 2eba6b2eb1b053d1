/* The sizes of file-space pages that advice chooses among, and what a copy of a file in such pages
 * would hold. */
#ifndef SPACE_PAGES_H
#define SPACE_PAGES_H

#include "dataset/dataset.h"
#include "hdf5/calls.h"
#include "hdf5/versions.h"

#define PAGE_SIZES 9 /* from 64 KiB to 16 MiB */

#define TINY_PIECE_BYTES (4 * KIB) /* of raw data, such as a scalar or a block of the heap */

static inline uint64_t page_size(size_t number)
{
    return 64 * KIB << number;
}

/* The figures of the copy are estimates. h5rewrite makes all objects first, and then writes the
 * data and the chunk indexes in order. Metadata and raw data never share a page. */
struct file_contents {
    uint64_t file_bytes;
    uint64_t page_bytes; /* that it has now, or 0 */
    bool can_be_paged;   /* by h5rewrite */

    /* HDF5 gives its page buffer to the files behind its external links and virtual datasets.
     * Before 1.14.4 those then fail to open, and a virtual dataset reads as fill values, with no
     * error. */
    bool reaches_other_files;

    /* Of the copy. */
    double object_bytes, index_bytes;
    double raw_bytes;
    double tiny_bytes;    /* in tiny pieces, at most */
    double squared_bytes; /* the sum of the squares of the pieces' sizes */
    double raw_pages[PAGE_SIZES];
};

/* The size of an open file's pages, or 0. */
int file_page_bytes(hid_t file, uint64_t *page_bytes);

/* Walks a user's file. */
int file_contents_survey(const char *path, struct file_contents *contents);

/* Adds a dataset that has so many bytes in so many chunks, or with negative figures takes it away.
 * Contiguous data is one chunk. */
void file_contents_add_data(struct file_contents *contents, const struct dataset *dataset,
                            double chunks, double stored_bytes);

/* How many stored chunks of that mean size share a page; below 1 if one takes several. */
double chunks_per_page(double chunk_bytes, bool sizes_vary, uint64_t page_bytes);

/* The index that the format of 1.10 gives a chunked dataset, and the bytes of one of its entries.
 */
enum chunk_index newest_index(const struct dataset *dataset);
double newest_index_entry_bytes(const struct dataset *dataset);

#endif

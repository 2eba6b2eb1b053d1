/* The shares of an audited file's bytes, as tables and plots show them. */
#ifndef OVERHEAD_BYTE_SHARES_H
#define OVERHEAD_BYTE_SHARES_H

#include "report/document/document.h"
#include "space/footprint.h"

enum {
    BYTES_DATA,
    BYTES_INDEX,
    BYTES_METADATA,
    BYTES_USER_BLOCK,

    /* The parts of the remainder. */
    BYTES_PADDING,
    BYTES_HEAP,
    BYTES_FREE,
    BYTES_PAGED,
    BYTES_UNSORTED,
    BYTE_CATEGORIES,
};

struct byte_share {
    const char *title;
    double bytes;
    bool is_estimate;
};

/* The value of "remainder", in the current arena. */
const char *remainder_name(const struct file_footprint *footprint);

/* From an entry in "files". They add up to its size. */
void file_byte_shares(const json_t *totals, struct byte_share shares[BYTE_CATEGORIES]);

#endif

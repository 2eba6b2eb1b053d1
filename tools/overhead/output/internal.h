/* What the files of this stage share. */
#ifndef OVERHEAD_OUTPUT_INTERNAL_H
#define OVERHEAD_OUTPUT_INTERNAL_H

#include "overhead/output/output.h"
#include "space/footprint.h"

/* --- The shares of an audited file's bytes, as tables and plots show them. */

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

/* From an entry in "files". They add up to its size. */
void file_byte_shares(const json_t *totals, struct byte_share shares[BYTE_CATEGORIES]);

/* --- For more than one kind of output. */

/* Each cost of an object against their number. */
void objects_plot(const json_t *report, struct plot *plot);

/* An experiment's parameters in a phrase that is safe for a terminal, in the current arena. */
const char *experiment_phrase(const json_t *report);

#endif

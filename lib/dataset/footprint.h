/* The bytes that a dataset takes in its file, and where all of a file's bytes go. */
#ifndef DATASET_FOOTPRINT_H
#define DATASET_FOOTPRINT_H

#include "dataset/calls.h"
#include "dataset/dataset.h"

struct footprint {
    uint64_t stored_bytes; /* of raw data */
    uint64_t chunks;       /* that are in the file */
    uint64_t index_bytes;
    uint64_t padding_bytes; /* of those chunks, beyond the edges and before filtering; or UNKNOWN */
};

/* What the bytes may be that no object accounts for. */
enum remainder {
    REMAINDER_FREE,            /* free or lost space alone */
    REMAINDER_VARIABLE_LENGTH, /* the heap of variable-length data is among them */
    REMAINDER_UNREADABLE,      /* so are objects that could not be read */
};

struct file_footprint {
    uint64_t file_bytes; /* the sum of the rest */
    uint64_t data_bytes, index_bytes, metadata_bytes, user_block_bytes, remainder_bytes;
    enum remainder remainder;
};

/* Sets the stored bytes and the chunks of an open dataset, and zeroes the rest. */
int footprint_measure(hid_t id, const struct dataset *dataset, struct footprint *footprint);

/* Then sets the padding: UNKNOWN if it cannot be counted in reasonable time. The dataset must have
 * been inspected with INSPECT_INDEX. */
int footprint_count_padding(hid_t id, const struct dataset *dataset, struct footprint *footprint);

#endif

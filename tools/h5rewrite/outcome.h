/* What came of one file's rewrite, or under --dry-run what would. */
#ifndef H5REWRITE_OUTCOME_H
#define H5REWRITE_OUTCOME_H

#include "base/numbers.h"

struct dataset_outcome {
    uint64_t stored_bytes; /* or UNKNOWN */
    double elapsed_s;      /* with its check */
    uint64_t source_sum;   /* of its values, if it was rechunked and is to be checked */
};

struct outcome {
    struct dataset_outcome *datasets; /* in the order of the survey's */
    uint64_t file_bytes;
    uint64_t memory_bytes, scratch_bytes; /* the most that one dataset takes */
    double elapsed_s, check_s;
};

#endif

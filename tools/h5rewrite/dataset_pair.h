/* A dataset and its copy, both open. */
#ifndef H5REWRITE_DATASET_PAIR_H
#define H5REWRITE_DATASET_PAIR_H

#include "rewrite/store.h"
#include "survey.h"

struct open_dataset {
    hid_t id;
    struct dataset dataset;
    struct store store; /* unless it is a scalar, or has no data of its own */
};

/* It points into itself and into the current arena, so it must not be copied. */
struct dataset_pair {
    const struct surveyed_dataset *surveyed;
    struct open_dataset original, copy;
};

/* Finds the chunks of the original, and if `is_written` those of the copy too. dataset_pair_close
 * is due even after a failure. */
int dataset_pair_open(struct dataset_pair *pair, const struct survey *survey,
                      const struct surveyed_dataset *surveyed, hid_t copy_file,
                      uint64_t copy_address, bool is_written);

bool dataset_pair_has_stores(const struct dataset_pair *pair);

/* Returns `result`, unless closing fails. */
int dataset_pair_close(struct dataset_pair *pair, int result);

#endif

/* A dataset and its copy, both open. */
#ifndef H5REWRITE_DATASET_PAIR_H
#define H5REWRITE_DATASET_PAIR_H

#include "comparison.h"
#include "rewrite/store.h"
#include "survey.h"

struct open_dataset {
    hid_t id;
    struct dataset dataset;
    struct store store;
};

/* It points into itself and into the current arena, so it must not be copied. */
struct dataset_pair {
    const struct surveyed_dataset *surveyed; /* NULL unless this run copies it */
    struct open_dataset original, copy;
};

/* With chunk caches of that size. dataset_pair_close is due even after a failure. */
int dataset_pair_open(struct dataset_pair *pair, hid_t original_file, hid_t copy_file,
                      struct object_pair objects, uint64_t cache_bytes);

/* For one that has data of its own. Finds the chunks of the original, and if `is_written` those of
 * the copy too. */
int dataset_pair_open_stores(struct dataset_pair *pair, bool is_written);

/* Both steps, as a surveyed dataset needs them. */
int dataset_pair_open_surveyed(struct dataset_pair *pair, const struct survey *survey,
                               const struct surveyed_dataset *surveyed, hid_t copy_file,
                               uint64_t copy_address, bool is_written);

/* Returns `result`, unless closing fails. */
int dataset_pair_close(struct dataset_pair *pair, int result);

#endif

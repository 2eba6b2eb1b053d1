/* Fills a scratch dataset a chunk at a time, and sizes what the file holds besides the data. */
#ifndef OVERHEAD_EXPERIMENT_H
#define OVERHEAD_EXPERIMENT_H

#include "base/timing.h"
#include "dataset/dataset.h"
#include "fill_order.h"

#define TESTED_INDEXES 4

/* The chunk indexes that an experiment can ask for, in the order in which they are reported. */
extern const enum chunk_index tested_indexes[TESTED_INDEXES];

enum { SPLIT_LEFT, SPLIT_MIDDLE, SPLIT_RIGHT, SPLIT_SIDES };

/* As H5Pset_btree_ratios takes them. Only INDEX_BTREE1 heeds them. */
struct split_ratios {
    double side[SPLIT_SIDES];
};

struct experiment {
    /* With no shape, the dataset is `chunks` chunks along the first axis. */
    struct dataset dataset;
    uint64_t chunks;

    enum fill_order order;
    enum chunk_index index; /* one of tested_indexes */
    struct split_ratios ratios;
    bool cached; /* the dataset has the usual chunk cache, rather than none */
    const char *dir;
    uint64_t seed;

    bool flushes_each_chunk; /* and then each has a point in the growth curve */
    bool skips_lookups;
    bool keeps_file; /* and says where */
};

struct experiment_result {
    enum chunk_index index; /* that was asked for */
    uint64_t chunks;

    /* If HDF5 chooses another index, the experiment is skipped, and nothing below is measured. */
    bool skipped;
    enum chunk_index chosen_index;

    uint64_t file_bytes; /* the sum of the next three */
    uint64_t stored_bytes;
    uint64_t index_bytes;
    uint64_t other_bytes;
    double bytes_per_chunk; /* of all but the data */
    double node_fill;       /* the share of a B-tree's entries in use; NaN unless INDEX_BTREE1 */
    struct timing writes;   /* of each H5Dwrite; the timer also has the close of the file */

    /* Of finding one chunk in a newly opened file; 0 with skips_lookups. */
    double median_lookup_ns;
    double reads_per_lookup;
};

/* The overhead as the dataset grows. A zeroed one is empty; its owner frees the points. */
struct growth_curve {
    struct growth_point {
        uint64_t chunks; /* that are in the file so far */
        double bytes_per_chunk;
    } * points;

    size_t count;
    size_t capacity;
};

/* The dataset that an experiment creates. */
struct dataset experiment_dataset(const struct experiment *experiment);

/* Adds to `growth` too, unless that is NULL. */
int experiment_run(const struct experiment *experiment, struct experiment_result *result,
                   struct growth_curve *growth);

#endif

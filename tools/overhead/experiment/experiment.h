/* What a chunk index costs, by experiments on scratch files: for each index, number of chunks and
 * order of filling that the user asked for. */
#ifndef OVERHEAD_EXPERIMENT_H
#define OVERHEAD_EXPERIMENT_H

#include "app/values.h"
#include "base/messages.h"
#include "base/timing.h"
#include "dataset/dataset.h"
#include "space/footprint.h"

#include <stdint.h>

/* --- The orders in which an experiment writes its chunks. The command line calls one a style. */

enum fill_order {
    FILL_ORDER_FORWARD,
    FILL_ORDER_REVERSE,
    FILL_ORDER_INWARD,  /* from the two ends in turn, low end first */
    FILL_ORDER_OUTWARD, /* the inward order backwards */
    FILL_ORDER_RANDOM,
    FILL_ORDERS
};

/* Ends with NULL. */
extern const char *const fill_order_names[FILL_ORDERS + 1];

/* The number of the chunk that is written n-th, of so many. Each comes exactly once. */
uint64_t fill_order_chunk(enum fill_order order, uint64_t n, uint64_t chunks, uint64_t seed);

/* --- Fills a scratch dataset a chunk at a time, and sizes what the file holds besides the data. */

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

/* --- How the split ratios change the overhead, from small experiments with a version 1 B-tree. */

#define SPLIT_CURVE_MAX_CHUNKS 1000
#define SPLIT_CURVE_POINTS 11 /* from 0 to 1 in tenths */

struct split_curve {
    struct split_point {
        double ratio; /* left, middle and right alike */
        double bytes_per_chunk;
    } points[SPLIT_CURVE_POINTS];
};

int split_ratios_curve(const struct experiment *experiment, struct split_curve *curve);

/* --- The chunk index and the split ratios with the least overhead, each proved by a full run. */

/* The present settings come first, and then each of tested_indexes. */
enum { TRIAL_PRESENT, TRIAL_BEST_RATIOS, TRIALS = 1 + TESTED_INDEXES };

struct index_trial {
    const char *name;
    struct split_ratios ratios;
    struct experiment_result result;
    double saving_bytes; /* over the present settings; NaN if either was skipped */
};

struct index_advice {
    struct index_trial trials[TRIALS];
    size_t best; /* the first trial with the smallest file */
};

int index_advise(const struct experiment *present, struct index_advice *advice);

/* The versions of HDF5 that can read a trial's file. */
const char *trial_readable_by(const struct index_trial *trial);

/* The lines to paste for a trial's settings, in the current arena. */
const char *trial_fix(const struct index_trial *trial);

/* --- An experiment for each index, number of chunks and fill order that the user asked for. */

struct experiment_sweep {
    /* What all rows share. It has the first index and the most chunks, and the split-ratio curves
     * and the advice start from it. */
    struct experiment base;

    enum chunk_index indexes[TESTED_INDEXES];
    size_t index_count;
    const struct sweep *chunk_counts;
    enum fill_order orders[FILL_ORDERS];
    size_t order_count;

    bool classic;      /* no option asked for more than the classic test */
    bool ratios_given; /* by the user, who is told where they have no effect */
    bool records_curves;
    bool advises;
    bool keeps_last_file;
};

struct experiment_row {
    enum fill_order order;
    struct experiment_result result;
    bool has_growth;
    struct growth_curve growth;
};

/* A zeroed one is empty. */
struct sweep_results {
    struct experiment_row *rows;
    size_t row_count;

    /* One for each of the sweep's orders, with records_curves and advises respectively. */
    struct split_curve split_curves[FILL_ORDERS];
    struct index_advice advice[FILL_ORDERS];

    struct messages messages;
};

/* The caller frees the results, after a failure too. */
int experiment_sweep_run(const struct experiment_sweep *sweep, struct sweep_results *results);

void sweep_results_free(struct sweep_results *results);

#endif

/* What the user asked overhead to do. */
#ifndef OVERHEAD_OPTIONS_H
#define OVERHEAD_OPTIONS_H

#include "app/dataset_options.h"
#include "app/storage_options.h"
#include "overhead/experiment/experiment.h"

enum {
    OPTION_CHUNKS = DATASET_OPTIONS_END,
    OPTION_INDEX,
    OPTION_ADVISE,
    OPTION_OBJECTS,
    OPTION_FILE,
    OPTION_SAMPLE,
    OPTION_STRICT,
};

struct overhead_options {
    bool prints_usage;

    /* Experiments. */
    bool classic; /* no option asked for more than the classic test */
    struct dataset dataset;
    struct sweep chunk_counts;
    unsigned order_bits; /* by enum fill_order; 0 if none was named */
    unsigned index_bits; /* by place in tested_indexes */
    struct split_ratios ratios;
    size_t ratios_given;
    bool cached;
    bool advises;

    struct sweep object_counts; /* --objects, which is run instead */

    /* The audit, which is run instead if there is a file. The list lasts until the program ends. */
    const char **files;
    size_t file_count;
    size_t file_capacity;
    uint64_t sample_bytes; /* UNKNOWN unless it is given */
    bool strict;
    struct storage_options storage;
};

/* Those of the classic test. */
struct overhead_options overhead_options_default(void);

/* The `parse` of a struct tool whose state is a struct overhead_options. */
int overhead_options_parse(void *state, int key, const char *value, struct options *shared);

/* The experiments that they ask for. The sweep points into the options. */
struct experiment_sweep overhead_options_sweep(const struct overhead_options *options,
                                               const struct options *shared);

#endif

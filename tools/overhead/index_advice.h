/* The chunk index and the split ratios with the least overhead, each proved by a full run. */
#ifndef OVERHEAD_INDEX_ADVICE_H
#define OVERHEAD_INDEX_ADVICE_H

#include "experiment.h"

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

#endif

/* All that is known about one dataset, or one file, for the rules to judge. */
#ifndef ADVICE_EVIDENCE_H
#define ADVICE_EVIDENCE_H

#include "access/usage.h"
#include "advice/diagnosis.h"
#include "advice/fix.h"
#include "dataset/footprint.h"

/* A tool fills in what it has, and leaves the rest NULL. */
struct evidence {
    const struct dataset *dataset; /* for a whole file: one with only its file and framework */
    struct program program;

    /* FROM_USAGE: what h5prof counted. */
    const struct usage *usage;
    const struct slow_usage *slow_usage;
    const struct shape *commonest_selection; /* or NULL */
    uint64_t written_elements;               /* each counted once; or UNKNOWN */
    const struct usage *index_usage;         /* with program.updates_index: that of the index */

    /* FROM_MODEL: what the model makes of the accesses, in chunk and h5prof. */
    const struct diagnosis *diagnosis;

    /* FROM_FOOTPRINT: the dataset's bytes in the file, from overhead's audit. */
    const struct footprint *footprint;
    struct cache default_cache; /* HDF5's own */

    /* FROM_FILE: the whole file's bytes, from the same. */
    const struct file_footprint *file_footprint;
};

enum { FROM_USAGE = 1, FROM_MODEL = 2, FROM_FOOTPRINT = 4, FROM_FILE = 8 };

#endif

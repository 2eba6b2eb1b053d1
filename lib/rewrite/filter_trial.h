/* What some filters make of a sample. */
#ifndef REWRITE_FILTER_TRIAL_H
#define REWRITE_FILTER_TRIAL_H

#include "rewrite/sample.h"

/* Otherwise HDF5 does, on one core. */
static inline bool rewrite_runs_filters(const struct dataset *dataset,
                                        const struct filters *filters)
{
    return !datatype_holds_addresses(&dataset->type) && coder_handles(filters);
}

enum trial_path {
    AS_PROGRAMS_DO, /* through H5Dwrite and H5Dread, on a file in memory */
    AS_REWRITES_DO, /* through our coder, if a rewrite would use it */
};

struct trial_limit {
    double seconds;
    size_t chunks;   /* 0 for all */
    bool only_times; /* the size may take more chunks, beyond both limits */

    const enum effort *effort; /* of our coder; NULL for the one that a rewrite would take */
};

struct filter_trial {
    double stored_bytes;              /* that the whole dataset would take; or NAN */
    double write_byte_s, read_byte_s; /* on one core, for each plain byte */
    size_t chunks;                    /* that were timed */
    bool is_estimate;                 /* its size is from a part of the dataset */
};

/* Writes the sample's chunks and reads them back, until all are done or the limit is reached.
 * Filters that change a value fail. The sample must not be empty. */
int filter_trial_run(const struct sample *sample, const struct filters *filters,
                     enum trial_path path, struct trial_limit limit, struct filter_trial *trial);

#endif

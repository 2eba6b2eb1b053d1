/* What h5boost would save a profiled program. */
#ifndef ADVICE_BOOSTING_H
#define ADVICE_BOOSTING_H

#include "access/usage.h"
#include "dataset/dataset.h"

/* For the whole run. */
struct boost_gain {
    const char *command; /* that was profiled, for a shell */
    double saving_s;
    double filters_s; /* of the datasets that it would serve */
};

/* What each process would have. */
struct boost_setting {
    double cores;
    uint64_t memory_bytes;
    double wanted_bytes; /* the sum of boost_kept_bytes over those datasets */
    double cached_bytes; /* how much of that HDF5's own caches hold */
};

/* At most what a process would keep of a dataset. */
double boost_kept_bytes(const struct layout *layout, const struct usage *usage);

/* Summed over processes, for a dataset whose reads it would serve. It errs on the low side: the
 * counts do not tell which chunks were read again, only that some must have been. */
double boost_saved_ns(const struct dataset *dataset, const struct usage *usage,
                      const struct boost_setting *setting, bool is_read_in_order,
                      bool has_trusted_stamps);

/* Whether it is another cure for findings with that code. */
bool boost_can_cure(const char *code);

#endif

/* The plain answer that the device test ends with: the best that the device did, and the share of
 * it that POSIX and HDF5 reached. It goes by median runs, which one stall does not move. */
#ifndef IOPIPE_ANSWER_H
#define IOPIPE_ANSWER_H

#include "device.h"

/* A figure is NaN if the rows behind it did not reach the device. */
struct answer {
    const char *text;     /* NULL if there is nothing to answer, and then nothing else is set */
    const char *row_name; /* of the best row, or NULL */
    double device_bytes_per_s;
    double posix_share;
    double hdf5_share;

    /* If both shares are known. */
    bool hdf5_lags;      /* behind POSIX */
    bool device_is_idle; /* much of the time, even under POSIX */

    /* Under --file, if they are known; or NULL. */
    const char *limit;   /* disk, requests, filters or library */
    const char *command; /* that the text leads up to */
};

struct answers {
    struct answer write;
    struct answer read;
};

/* The texts are in the current arena, and the row names in `results`. */
struct answers answers_find(const struct workload *workload, const struct device_results *results);

#endif

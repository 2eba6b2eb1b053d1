/* A finished row of the device test: its figures, and whether they are what they seem. */
#ifndef IOPIPE_DEVICE_RESULT_H
#define IOPIPE_DEVICE_RESULT_H

#include "base/messages.h"
#include "device_row.h"
#include "team/rank_records.h"

#define PERCENTILES 12

/* Where the bytes came from or went to, as far as the timer saw. */
enum io_path { IO_PATH_NONE, IO_PATH_MEMORY, IO_PATH_PAGE_CACHE, IO_PATH_DEVICE };

extern const char *const io_path_names[];

struct percentile {
    double percent;
    double latency_s;
};

/* The parts of the elapsed time of HDF5's reads of a user's dataset. */
struct hdf5_split {
    double io_s, filters_s, library_s;
};

struct device_result {
    const char *name;
    struct job job;
    const char *skipped; /* why it did not run, or NULL. With a reason, nothing below is set */

    uint64_t bytes;
    double bytes_per_s;
    double achieved_depth;
    enum io_path path;
    struct rate_stats rates;
    struct ratio_stats ratio;

    struct timing timing;
    double phase_s[PHASES];
    struct hdf5_split split; /* of engine_user_hdf5 */
    struct percentile percentiles[PERCENTILES];

    /* Each is UNKNOWN where it was not measured. */
    uint64_t device_bytes;
    uint64_t resident_bytes;
    uint64_t verified_bytes;

    struct rank_records ranks; /* their one figure is the rank's bytes */
    bool is_parallel_hdf5;
    const char *not_collective; /* for such a row: why its I/O was not collective, or NULL */
};

/* Collective. Sums up a closed row, with a warning if it is not what it seems. Texts go into
 * `arena`. The caller frees result->ranks, even after a failure. */
int device_result_of(struct device_row *row, struct arena *arena, struct device_result *result,
                     struct messages *messages);

/* One warning for all the rows whose runs differ too much. */
void device_results_warn_of_noise(const struct device_result *rows, size_t count,
                                  struct messages *messages);

#endif

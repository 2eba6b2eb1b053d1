/* The stage that times a workload: the classic test, or the device test with its answer. Each row
 * says whether its figures are what they seem. It writes only to scratch files. */
#ifndef IOPIPE_MEASURE_H
#define IOPIPE_MEASURE_H

#include "base/messages.h"
#include "base/timing.h"
#include "iopipe/engines/engines.h"
#include "team/rank_records.h"

/* --- What several runs add up to, and how far that can be trusted. With too few runs for a figure,
 * it is NaN. */

/* The bandwidths of a row's runs, in bytes a second. */
struct rate_stats {
    uint64_t runs;
    double rsd;
    double median;
    double low; /* nine runs in ten fell between low and high */
    double high;
    bool is_noisy; /* the runs differ much, and are too few to fix the median in spite of that */
};

/* A row's bandwidth over the raw row's. From low to high holds the true median about 19 times in
 * 20, whatever the distribution; with fewer than six runs, it is their range. */
struct ratio_stats {
    double median;
    double low;
    double high;
};

/* HDF5 keeps up with POSIX if it has this share of that bandwidth. */
#define KEEPING_UP_SHARE 0.75

/* --- The classic test: what HDF5 adds to POSIX on one cached area. */

/* Each raw row is followed by the HDF5 rows that are compared with it. */
enum classic_row_id {
    FILL_RAW,
    FILL_HDF5,
    OUT_RAW,
    OUT_HDF5,
    IN_RAW,
    IN_HDF5,
    IN_HDF5_PARTIAL,
    CLASSIC_ROWS
};

struct classic_result {
    const char *name;
    uint64_t request_bytes;
    uint64_t bytes;
    double bytes_per_s;
    struct timing timing;
    struct rate_stats rates;
    struct ratio_stats ratio;
};

/* It owns no memory. */
struct classic_results {
    const char *skipped; /* why the test cannot run, or NULL. The rows then have only their names */
    uint64_t runs;       /* that were made; of a skipped test, that were asked for */
    struct classic_result rows[CLASSIC_ROWS];
};

int classic_measure(const struct workload *workload, struct classic_results *results,
                    struct messages *messages);

/* --- A finished row of the device test: its figures, and whether they are what they seem. */

#define PERCENTILES 12

enum phase { PHASE_OPEN, PHASE_TRANSFER, PHASE_SYNC, PHASE_CLOSE, PHASES };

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

/* --- The device test: each engine writes and reads a whole file, at each request size and depth.
 */

/* Its rows point to the workload, which must outlast it. */
struct device_results {
    struct device_result *rows;
    size_t count;

    /* private */
    size_t capacity;
    struct arena arena;
};

/* Collective. The caller frees `results`, even after a failure. */
int device_measure(const struct workload *workload, struct device_results *results,
                   struct messages *messages);

void device_results_free(struct device_results *results);

/* --- The plain answer that the device test ends with: the best that the device did, and the share
 * of it that POSIX and HDF5 reached. It goes by median runs, which one stall does not move. */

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

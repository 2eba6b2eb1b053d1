/* One run of the classic test: every row in turn, timed. Each run has its own file and buffer,
 * since where their pages fall in the CPU's caches shifts the times. */
#ifndef IOPIPE_CLASSIC_RUN_H
#define IOPIPE_CLASSIC_RUN_H

#include "hdf5/h5.h"
#include "run_stats.h"
#include "workload.h"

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

/* What a row's runs have measured so far. */
struct classic_row {
    uint64_t request_bytes;
    struct gauge_timer timer;
    struct gauge_samples latencies;
    struct run_values rates;
    struct run_values ratios;
    struct run_values turn_ratios; /* within the present run */
};

/* What lasts from run to run. */
struct classic_test {
    const struct workload *workload;
    hid_t type;
    hid_t centre; /* the dataspace of IN_HDF5_PARTIAL */
    struct classic_row rows[CLASSIC_ROWS];
};

/* Times each row for about `row_s`, and adds a rate and a ratio to it. */
int classic_run(struct classic_test *test, double row_s);

#endif

/* A row of the device test while it is measured: one job, run after run. */
#ifndef IOPIPE_DEVICE_ROW_H
#define IOPIPE_DEVICE_ROW_H

#include "data_file.h"
#include "io_run.h"
#include "run_stats.h"

/* One run, or the sum of a row's runs. */
struct run_totals {
    uint64_t bytes;
    uint64_t verified_bytes;
    uint64_t fetched_bytes; /* from the device */
    bool fetches_unknown;
    uint64_t resident_bytes; /* the most that an eviction left */
    struct collective collective_calls;
    double elapsed_s;
    double phase_s[PHASES];
};

/* It starts zeroed, but for the job and the file. */
struct device_row {
    struct job job;
    struct data_file *file;
    const char *skipped; /* why it cannot run, or NULL */
    struct runner runner;
    double stored_fraction; /* the file's size over the data's */

    /* Of this rank. */
    uint64_t next_request;
    uint64_t own_bytes;
    double own_transfer_s;
    struct gauge_timer timer;
    struct gauge_samples latencies;

    /* Of all ranks. */
    struct run_totals totals;
    double latest_bytes_per_s; /* NaN if the row sat the latest round out */
    struct run_values rates;
    struct run_values ratios;
};

/* Collective. Readies the file, which has been created, and the engine; or sets `skipped`. The
 * current arena must outlast the row. */
int device_row_open(struct device_row *row);

/* Whether --runs or --time asks for another run, or without those, the noise of its runs. */
bool device_row_wants_run(struct device_row *row);

/* Collective. Makes one timed run, verifies it if asked, and adds it to the row. */
int device_row_run(struct device_row *row);

/* Releases the engine and the buffers, which leaves the figures. */
void device_row_close(struct device_row *row);

/* Releases everything, whether the row is open, closed or was never opened. */
void device_row_free(struct device_row *row);

#endif

/* What the files of this stage share. */
#ifndef IOPIPE_MEASURE_INTERNAL_H
#define IOPIPE_MEASURE_INTERNAL_H

#include "gauge/gauge.h"
#include "hdf5/h5.h"
#include "iopipe/measure/measure.h"

/* --- Summing up the runs of a row. */

/* One figure from each run. A zeroed one is empty, and its owner frees the values. The functions
 * that summarize it sort it. */
struct run_values {
    double *values;
    size_t count;
    size_t capacity;
};

/* Leaves out a value that is not finite. */
int run_values_add(struct run_values *runs, double value);

double run_values_median(struct run_values *runs);

struct rate_stats rate_stats_of(struct run_values *rates);
struct ratio_stats ratio_stats_of(struct run_values *ratios);

/* --- One run of the classic test: every row in turn, timed. Each run has its own file and buffer,
 * since where their pages fall in the CPU's caches shifts the times. */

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

/* --- The jobs that a workload asks for: one for each row of the device test. */

struct jobs {
    struct job *items; /* in the current arena */
    size_t count;
};

/* Lists those of one operation and request size, in the order of engines.def and then of --depth.
 * They have no path yet. */
int jobs_list(const struct workload *workload, bool writing, uint64_t request_bytes,
              struct jobs *jobs);

/* Under --file, sets job->listed, in the current arena. */
int job_list_requests(struct job *job);

/* Refuses a workload whose jobs need more disk or memory than there is, or a missing filter. */
int jobs_check_resources(const struct workload *workload);

/* That of its row, such as "in raw". It is in the current arena. */
const char *job_name(const struct job *job);

bool job_has_file(const struct job *job);

/* Why its engine cannot run it, or NULL. */
const char *job_obstacle(const struct job *job);

/* --- A job that is ready to run: its engine is set up and its buffers are filled. */

struct runner {
    struct job job; /* its own copy */
    char *buffers;
    struct io_request *requests; /* one for each buffer */
    unsigned buffer_count;

    /* For a queued engine: the requests that are not in flight, and those being submitted. */
    struct io_request **idle;
    struct io_request **batch;
};

/* The memory that a job's buffers take. */
uint64_t runner_buffer_bytes(const struct job *job);

/* runner_close is due even if this fails, and before the current arena ends. */
int runner_open(struct runner *runner, const struct job *job);

/* Accepts a zeroed runner. */
void runner_close(struct runner *runner);

/* --- One run of one job over its file: open, transfer, sync and close. These are the timed loops.
 */

#define ALL_REQUESTS 0 /* as a request_count */

struct io_run {
    /* Which requests of the job's partition to make. After the last comes the first again. */
    uint64_t first_request;
    uint64_t request_count;
    double limit_s; /* stop early after this long; 0 for no limit */

    uint64_t generation; /* of the data, as test_data_mark takes it */
    bool in_order;       /* whatever --order says */
    bool sync;
    bool verify; /* check what is read */

    /* Where to add the times. Both are NULL in a run that is not timed, which shows progress. */
    struct gauge_timer *timer;
    struct gauge_samples *latencies;

    /* What happened. They start at 0. */
    uint64_t done_requests;
    uint64_t done_bytes;
    double phase_s[PHASES];
};

/* Collective: the ranks start together. */
int io_run_execute(struct io_run *run, struct runner *runner);

/* The same, with a runner that is made for this run alone. */
int io_run_execute_once(struct io_run *run, const struct job *job);

/* --- A scratch file of the device test. There is one of plain bytes and one of HDF5, and each
 * serves all the rows of its kind. It is removed when the program ends. Under --file it is the
 * user's instead, and is only read and evicted. */

/* A zeroed one has not been created. */
struct data_file {
    const char *path;
    const char *read_path; /* with --file-per-rank and --shift, another rank's */
    bool is_filled;        /* all of it has been written */
    bool evicted;          /* from the page cache, by us */

    uint64_t generation;            /* of its data: how many runs have written to it */
    uint64_t created_request_bytes; /* the size of request that divided it among the ranks */
    uint64_t marked_request_bytes;  /* of the requests that last wrote all of it; else 0 */
};

/* Collective. Creates it empty. The paths go into `arena`. */
int data_file_create(struct data_file *file, const struct workload *workload, struct arena *arena);

/* Collective. Writes the whole file, unless it holds what the job needs. Reads of holes would never
 * reach the device, and writes that extend a file are not asynchronous. */
int data_file_fill(struct data_file *file, const struct job *job);

/* Puts the page cache in the state that the job's next run is to start from, or removes the file if
 * that run creates it. Under --cold, `resident_bytes` is what stayed in the cache; otherwise 0. */
int data_file_prepare_run(struct data_file *file, const struct job *job, uint64_t *resident_bytes);

/* After a timed run has written some or all of it. Syncs it, or the next run would pay for that. */
int data_file_finish_writing(struct data_file *file);

/* Drops it from the page cache. */
int data_file_evict(struct data_file *file, uint64_t *resident_bytes);

/* --- A row of the device test while it is measured: one job, run after run. */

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

/* Releases everything, whether its runner is open, closed or was never opened. */
void device_row_free(struct device_row *row);

/* Collective. Sums up a finished row, with a warning if it is not what it seems. Texts go into
 * `arena`. The caller frees result->ranks, even after a failure. */
int device_result_of(struct device_row *row, struct arena *arena, struct device_result *result,
                     struct messages *messages);

/* One warning for all the rows whose runs differ too much. */
void device_results_warn_of_noise(const struct device_result *rows, size_t count,
                                  struct messages *messages);

#endif

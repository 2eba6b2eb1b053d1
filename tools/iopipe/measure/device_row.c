#include "iopipe/measure/internal.h"

#include "app/progress.h"
#include "team/team.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define STAT_BLOCK_BYTES 512 /* the unit of st_blocks */

/* A row has had its --time once it has run for this fraction of it. */
#define ENOUGH_OF_TIME 0.95

/* To fill --time, a row may make up to so many times --runs. Syncing and evicting between runs is
 * not timed, so tiny files that need either get the lower bound. */
#define MAX_RUNS_FACTOR 1000
#define MAX_SYNCED_RUNS_FACTOR 20

#define MAX_NOISY_RUNS_FACTOR 4 /* the same, to steady a noisy row */

static void merge_any(void *into, const void *from)
{
    *(bool *)into |= *(const bool *)from;
}

/* The ranks skip a row together or not at all. */
static int decide_skipping(struct device_row *row)
{
    const struct job *job = &row->job;

    /* A user's file is read in whole pages, whatever its size. */
    uint64_t size_bytes = job->workload->user ? PAGE_BYTES : job->workload->size_bytes;

    row->skipped = job_obstacle(job);
    if (!row->skipped && job->direct &&
        file_system_check_direct(job->path, job->request_bytes, size_bytes, &row->skipped))
        return -1;
    if (error_status())
        return -1;

    bool any_skips = row->skipped != NULL;
    if (team_merge(&any_skips, sizeof any_skips, merge_any))
        return -1;
    if (any_skips && !row->skipped)
        row->skipped = "another rank cannot run it";
    return 0;
}

static int find_stored_fraction(struct device_row *row)
{
    const struct workload *workload = row->job.workload;

    struct stat status;
    if (stat(row->file->path, &status))
        return fail_errno("cannot size '%s'", row->file->path);

    double files = workload->file_per_rank ? team_size() : 1;
    double stored_bytes = STAT_BLOCK_BYTES * (double)status.st_blocks * files;
    bool is_filtered = row->job.engine->file_kind == FILE_HDF5 && workload->dataset.filters.count;
    row->stored_fraction = is_filtered ? fmin(1, stored_bytes / (double)workload->size_bytes) : 1;
    return 0;
}

int device_row_open(struct device_row *row)
{
    struct job *job = &row->job;

    job->path = job->writing ? row->file->path : row->file->read_path;
    if (decide_skipping(row))
        return -1;
    if (row->skipped)
        return 0;

    if (job->workload->user) {
        row->stored_fraction = 1;
        if (job_list_requests(job))
            return -1;
    } else if (job_has_file(job) && !job->creating) {
        if (data_file_fill(row->file, job))
            return -1;
        if (find_stored_fraction(row))
            return -1;
    }
    return runner_open(&row->runner, job);
}

bool device_row_wants_run(struct device_row *row)
{
    const struct workload *workload = row->job.workload;

    if (row->skipped)
        return false;
    if (row->rates.count < workload->runs)
        return true;
    if (workload->reruns_noisy_rows)
        return row->rates.count < MAX_NOISY_RUNS_FACTOR * workload->runs &&
               rate_stats_of(&row->rates).is_noisy;

    bool syncs = row->job.writing || workload->cold;
    uint64_t max_runs = workload->runs * (syncs ? MAX_SYNCED_RUNS_FACTOR : MAX_RUNS_FACTOR);
    return row->totals.elapsed_s < ENOUGH_OF_TIME * workload->time_s && row->rates.count < max_runs;
}

/* Makes the run, and fills `totals` with this rank's figures for it. */
static int time_run(struct device_row *row, struct io_run *run, struct run_totals *totals)
{
    if (job_has_file(&row->job) &&
        data_file_prepare_run(row->file, &row->job, &totals->resident_bytes))
        return -1;

    uint64_t fetched_before = page_cache_fetched_bytes();
    if (io_run_execute(run, &row->runner))
        return -1;
    uint64_t fetched_after = page_cache_fetched_bytes();

    totals->bytes = row->job.listed.items ? row->job.workload->size_bytes : run->done_bytes;
    totals->fetches_unknown = fetched_before == UNKNOWN || fetched_after == UNKNOWN;
    totals->fetched_bytes = fetched_after - fetched_before;
    for (enum phase phase = 0; phase < PHASES; phase++) {
        totals->phase_s[phase] = run->phase_s[phase];
        totals->elapsed_s += run->phase_s[phase];
    }

    totals->collective_calls = row->runner.job.collective_calls;
    row->runner.job.collective_calls = (struct collective){0};
    row->job.open_io_ns = row->runner.job.open_io_ns;
    row->job.transfer_io_ns = row->runner.job.transfer_io_ns;
    return 0;
}

/* Reads back, through the same engine and from the device, the requests that a timed run made. */
static int verify_run(struct device_row *row, const struct io_run *timed, uint64_t *verified_bytes)
{
    const struct job *job = &row->job;
    struct job reader = *job;
    reader.writing = false;
    reader.creating = false;

    struct io_run run = {
        .first_request = timed->first_request,
        .request_count = timed->done_requests,
        .generation = row->file->generation,
        .verify = true,
    };

    /* Whole runs are checked by the rank that reads them, which --shift makes another. */
    bool is_whole = job->workload->time_s == 0 || job->collective;
    if (job->writing && is_whole) {
        reader.path = row->file->read_path;
        reader.partition = workload_read_partition(job->workload);
        run.request_count = ALL_REQUESTS;
    }

    uint64_t ignored;
    if (job->writing && (team_agree(0) || data_file_evict(row->file, &ignored)))
        return -1;

    step_begin("verifying %s", job_name(job));
    int result = step_end(io_run_execute_once(&run, &reader));
    *verified_bytes = run.done_bytes;
    return result;
}

static void add_counts(struct run_totals *sum, const struct run_totals *more)
{
    sum->bytes += more->bytes;
    sum->verified_bytes += more->verified_bytes;
    sum->fetched_bytes += more->fetched_bytes;
    sum->fetches_unknown |= more->fetches_unknown;
    sum->resident_bytes = max_u64(sum->resident_bytes, more->resident_bytes);

    sum->collective_calls.calls += more->collective_calls.calls;
    sum->collective_calls.granted += more->collective_calls.granted;
    sum->collective_calls.causes |= more->collective_calls.causes;
}

/* A run of all ranks lasts until the slowest has ended. */
static void merge_ranks(void *into, const void *from)
{
    struct run_totals *all = into;
    const struct run_totals *other = from;

    add_counts(all, other);
    if (other->elapsed_s > all->elapsed_s) {
        all->elapsed_s = other->elapsed_s;
        memcpy(all->phase_s, other->phase_s, sizeof all->phase_s);
    }
}

/* Collective. `totals` is this rank's, and becomes that of all. */
static int add_run(struct device_row *row, struct run_totals *totals)
{
    row->own_bytes += totals->bytes;
    row->own_transfer_s += totals->phase_s[PHASE_TRANSFER];
    if (team_merge(totals, sizeof *totals, merge_ranks))
        return -1;

    add_counts(&row->totals, totals);
    row->totals.elapsed_s += totals->elapsed_s;
    for (enum phase phase = 0; phase < PHASES; phase++)
        row->totals.phase_s[phase] += totals->phase_s[phase];

    row->latest_bytes_per_s = gauge_bandwidth(totals->bytes, totals->elapsed_s);
    return run_values_add(&row->rates, row->latest_bytes_per_s);
}

int device_row_run(struct device_row *row)
{
    const struct job *job = &row->job;
    const struct workload *workload = job->workload;

    struct io_run run = {
        .first_request = row->next_request,
        .request_count = ALL_REQUESTS,
        .limit_s = workload->time_s / (double)workload->runs,
        .generation = job->writing ? row->file->generation + 1 : row->file->generation,
        .sync = workload->sync && job->writing,
        .timer = &row->timer,
        .latencies = &row->latencies,
    };
    struct run_totals totals = {0};
    if (time_run(row, &run, &totals))
        return -1;

    /* A run that --time cut short does not meet the same bytes again, unless its file is new. */
    if (!job->creating)
        row->next_request += run.done_requests;

    /* What follows must not slow a rank that is still being timed. */
    if (team_agree(0))
        return -1;

    if (job_has_file(job)) {
        if (job->writing && data_file_finish_writing(row->file))
            return -1;
        if (workload->verify && verify_run(row, &run, &totals.verified_bytes))
            return -1;
    }
    return add_run(row, &totals);
}

void device_row_free(struct device_row *row)
{
    runner_close(&row->runner);
    free(row->rates.values);
    free(row->ratios.values);
}

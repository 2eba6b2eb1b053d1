#include "iopipe/measure/internal.h"

#include "base/text.h"

#include <string.h>

/* Reads reached the device if it supplied this fraction of their bytes. Where the kernel does not
 * count those, they did if eviction left less than one byte in so many. */
#define DEVICE_READ_FRACTION 0.9
#define COLD_ENOUGH_DIVISOR 10

/* The limits past which a row gets a warning. The text below quotes the last. */
#define RESIDENT_WARNING_DIVISOR 20
#define SHORTEST_RUN_S 0.01

#define CAUSE_INDEPENDENT 1 /* H5D_MPIO_SET_INDEPENDENT */

const char *const io_path_names[] = {
    [IO_PATH_NONE] = "none",
    [IO_PATH_MEMORY] = "memory",
    [IO_PATH_PAGE_CACHE] = "page cache",
    [IO_PATH_DEVICE] = "device",
};

static const double percents[] = {0, 1, 5, 10, 25, 50, 75, 90, 95, 99, 99.9, 100};

_Static_assert(COUNT_OF(percents) == PERCENTILES, "a result has room for each percentile");

static bool reached_device(const struct device_row *row)
{
    const struct job *job = &row->job;
    const struct workload *workload = job->workload;
    const struct run_totals *totals = &row->totals;

    if (job->writing)
        return job->direct || workload->sync;

    if (totals->fetches_unknown) {
        bool was_evicted = totals->resident_bytes < workload->size_bytes / COLD_ENOUGH_DIVISOR;
        return job->direct || (workload->cold && was_evicted);
    }

    double needed_bytes = DEVICE_READ_FRACTION * row->stored_fraction * (double)totals->bytes;
    return (double)totals->fetched_bytes >= needed_bytes;
}

static enum io_path path_of(const struct device_row *row)
{
    if (!job_has_file(&row->job))
        return IO_PATH_NONE;
    if (file_system_is_memory(row->job.workload->dir))
        return IO_PATH_MEMORY;
    return reached_device(row) ? IO_PATH_DEVICE : IO_PATH_PAGE_CACHE;
}

static const char *why_not_collective(const struct device_row *row)
{
    const struct collective *calls = &row->totals.collective_calls;

    if (!row->job.collective)
        return h5_collective_causes(CAUSE_INDEPENDENT);
    return calls->granted == calls->calls ? NULL : h5_collective_causes(calls->causes);
}

/* Little's law: the mean number of requests under way, on this rank. */
static double achieved_depth(const struct device_row *row)
{
    const struct gauge_stats *ns = &row->latencies.ns;

    if (!row->job.engine->queued)
        return 1;
    return ns->mean * (double)ns->count / NS_PER_S / row->own_transfer_s;
}

static struct hdf5_split split_of(const struct device_row *row)
{
    const struct job *job = &row->job;
    double working_s = row->totals.phase_s[PHASE_TRANSFER] - (double)job->transfer_io_ns / NS_PER_S;

    struct hdf5_split split = {
        .io_s = (double)(job->open_io_ns + job->transfer_io_ns) / NS_PER_S,
        .filters_s = job->workload->user->filters_share * working_s,
    };
    split.library_s = row->totals.elapsed_s - split.io_s - split.filters_s;
    return split;
}

/* Collective. */
static int sum_up_times(struct device_row *row, struct device_result *result)
{
    /* This comes first, because gathering merges the latencies of all ranks. */
    result->achieved_depth = achieved_depth(row);
    if (rank_records_gather(&result->ranks, &row->timer, &row->latencies, &row->own_bytes, 1))
        return -1;

    result->timing = timing_of(&row->timer, &row->latencies);
    result->timing.timer.elapsed_s = row->totals.elapsed_s;
    memcpy(result->phase_s, row->totals.phase_s, sizeof result->phase_s);
    if (row->job.engine == &engine_user_hdf5)
        result->split = split_of(row);

    for (size_t i = 0; i < PERCENTILES; i++)
        result->percentiles[i] = (struct percentile){
            .percent = percents[i],
            .latency_s = gauge_samples_percentile(&row->latencies, percents[i]) / NS_PER_S,
        };
    return 0;
}

static void sum_up_bytes(struct device_row *row, struct device_result *result)
{
    const struct job *job = &row->job;
    const struct run_totals *totals = &row->totals;

    result->bytes = totals->bytes;
    result->bytes_per_s = gauge_bandwidth(totals->bytes, totals->elapsed_s);
    result->rates = rate_stats_of(&row->rates);
    result->ratio = ratio_stats_of(&row->ratios);
    result->path = path_of(row);

    bool counts_fetches = !job->writing && !totals->fetches_unknown;
    bool evicts = job->workload->cold && job_has_file(job) && !job->creating &&
                  page_cache_can_be_seen(job->path);
    result->device_bytes = counts_fetches ? totals->fetched_bytes : UNKNOWN;
    result->resident_bytes = evicts ? totals->resident_bytes : UNKNOWN;
    result->verified_bytes = job->workload->verify ? totals->verified_bytes : UNKNOWN;
}

static const char *page_cache_warning(const struct job *job)
{
    if (job->writing)
        return "some writes were timed only into the page cache, not to the device; add --sync or "
               "--direct";
    if (job->workload->user)
        return job->workload->cold || job->direct
                   ? "some reads were served from a cache in spite of --cold or O_DIRECT"
                   : "some reads were served from the page cache, not the device; add --cold";
    if (job->direct || job->workload->cold)
        return "some reads were served from the page cache or another cache in spite of --cold or "
               "O_DIRECT; use a --size larger than memory";
    return "some reads were served from the page cache, not the device; add --cold or --direct";
}

static bool has_short_runs(const struct device_result *result)
{
    return result->timing.timer.elapsed_s / (double)result->rates.runs < SHORTEST_RUN_S;
}

static void add_warnings(const struct device_result *result, struct messages *messages)
{
    const struct job *job = &result->job;

    if (result->path == IO_PATH_PAGE_CACHE)
        messages_warn(messages, "%s", page_cache_warning(job));

    uint64_t tolerated_bytes = job->workload->size_bytes / RESIDENT_WARNING_DIVISOR;
    if (result->resident_bytes != UNKNOWN && result->resident_bytes > tolerated_bytes)
        messages_warn(messages, "--cold left %s of a file resident; use --direct, or another --dir",
                      label_bytes((double)result->resident_bytes).text);

    if (has_short_runs(result))
        messages_warn(messages, "some runs were too short to trust, under 10 ms each; %s",
                      job->workload->user ? "that takes more data" : "raise --size");
}

void device_results_warn_of_noise(const struct device_result *rows, size_t count,
                                  struct messages *messages)
{
    ARENA_SCOPE;
    const struct device_result *worst = NULL;
    size_t noisy = 0;

    for (const struct device_result *row = rows; row < rows + count; row++) {
        if (!row->rates.is_noisy || !job_has_file(&row->job) || has_short_runs(row))
            continue;

        noisy++;
        if (!worst || row->rates.rsd > worst->rates.rsd)
            worst = row;
    }
    if (!worst)
        return;

    const char *subject = text_format("'%s' with %s requests", worst->name,
                                      label_bytes((double)worst->job.request_bytes).text);
    if (noisy > 1)
        subject = text_format("%zu rows, above all %s,", noisy, subject);
    messages_warn_of_noise(messages,
                           text_format("%s %s too noisy to trust: the runs differ by over 25%%; "
                                       "stop other work, or raise --runs or --size",
                                       subject, noisy > 1 ? "are" : "is"));
}

int device_result_of(struct device_row *row, struct arena *arena, struct device_result *result,
                     struct messages *messages)
{
    const struct job *job = &row->job;

    *result = (struct device_result){
        .name = arena_text(arena, job_name(job)),
        .job = *job,
        .skipped = arena_text(arena, row->skipped),
    };
    if (row->skipped)
        return 0;

    if (sum_up_times(row, result))
        return -1;
    sum_up_bytes(row, result);

    result->is_parallel_hdf5 = job->engine == &engine_hdf5 && workload_is_parallel(job->workload);
    if (result->is_parallel_hdf5)
        result->not_collective = arena_text(arena, why_not_collective(row));

    if (job_has_file(job))
        add_warnings(result, messages);
    return 0;
}

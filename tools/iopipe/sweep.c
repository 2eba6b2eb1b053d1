#include "sweep.h"

#include "base/memory.h"
#include "base/system.h"
#include "files.h"
#include "row.h"
#include "storage.h"
#include "team/team.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

struct group {
    struct row *rows;
    size_t count, capacity;
};

static bool is_queued(enum engine_id id)
{
    return id == ENGINE_AIO || id == ENGINE_URING;
}

static unsigned shifted(const struct workload *workload)
{
    return (unsigned)((team_rank() + workload->shift) % team_size());
}

/* Lists the jobs for one operation and request size, in the order of `engines`. */
static int plan_group(struct group *group, const struct workload *workload, bool writing,
                      uint64_t request_bytes)
{
    group->count = 0;
    for (enum engine_id id = 0; id < ENGINES; id++)
        for (size_t i = 0;
             (workload->engines >> id) & 1 && i < (is_queued(id) ? workload->depths.count : 1);
             i++) {
            if (memory_reserve(&group->rows, &group->capacity, group->count + 1,
                               sizeof *group->rows))
                return -1;
            group->rows[group->count++] = (struct row){
                .job = {workload, engines[id], .writing = writing, .request_bytes = request_bytes,
                        .collective =
                            workload->collective && (id == ENGINE_HDF5 || id == ENGINE_MPIIO),
                        .share = writing ? team_rank() : shifted(workload),
                        .depth = is_queued(id) ? (unsigned)workload->depths.values[i].number : 1,
                        .direct = id != ENGINE_NULL &&
                                  (workload->direct || is_queued(id) ||
                                   (id == ENGINE_HDF5 && workload->driver == DRIVER_DIRECT))}};
        }
    return 0;
}

static int check_needs(struct group *group, const struct workload *workload)
{
    uint64_t largest = 0, buffers = 0, files[FILE_NONE + 1] = {0};
    for (size_t i = 0; i < workload->requests.count; i++)
        largest = max_u64(largest, (uint64_t)workload->requests.values[i].number);
    if (plan_group(group, workload, true, largest))
        return -1;
    for (size_t i = 0; i < group->count; i++) {
        const struct job *job = &group->rows[i].job;
        buffers = min_u64(MAX_SIZE, buffers + min_u64(MAX_SIZE, runner_bytes(job)));
        if (job->engine != &engine_hdf5 || !job->engine->obstacle(job))
            files[job->engine->file] = workload->size_bytes;
    }
    struct layout layout = workload->spec.layout;
    if (files[FILE_HDF5] && layout.chunk.rank)
        files[FILE_HDF5] =
            min_u64(MAX_SIZE, capped_product(layout_chunks(&layout), layout_chunk_bytes(&layout)));
    uint64_t disk = files[FILE_RAW] + files[FILE_HDF5];
    disk = workload->file_per_rank ? disk / team_size() * team_neighbours() : disk;
    buffers = min_u64(MAX_SIZE, capped_product(buffers, team_neighbours()));
    buffers += (workload->driver == DRIVER_CORE ? files[FILE_HDF5] : 0) +
               (storage_is_memory(workload->dir) ? disk : 0);
    return (files[FILE_HDF5] && create_check_filters(&workload->spec.filters)) ||
                   system_need_disk(workload->dir, disk) ||
                   system_need_memory("its buffers (request times depth, for each engine)", buffers)
               ? -1
               : 0;
}

static void either(void *into, const void *from)
{
    *(bool *)into |= *(const bool *)from;
}

static int open_row(struct row *row, struct file *file)
{
    struct job *job = &row->job;
    struct stat status;
    bool has_file = job->engine->file != FILE_NONE;
    if (has_file && !file->path && file_create(file, job->workload))
        return -1;
    job->path = job->writing ? file->path : file->read_path;
    row->skipped = job->engine->obstacle ? job->engine->obstacle(job) : NULL;
    if (!row->skipped && job->direct)
        row->skipped =
            storage_direct_obstacle(job->path, job->request_bytes, job->workload->size_bytes);
    bool skipped = row->skipped;
    if (error_status() || team_merge(&skipped, sizeof skipped, either))
        return -1;
    if (skipped && !row->skipped)
        row->skipped = "another rank cannot run it";
    if (skipped)
        return 0;
    if (has_file) {
        if (file_prepare(file, job))
            return -1;
        if (stat(file->path, &status))
            return fail_errno("cannot size '%s'", file->path);
        double files = job->workload->file_per_rank ? team_size() : 1;
        bool filtered = job->engine->file == FILE_HDF5 && job->workload->spec.filters.count;
        row->stored_share = filtered ? fmin(1, 512 * (double)status.st_blocks * files /
                                                   (double)job->workload->size_bytes)
                                     : 1;
    }
    return runner_open(&row->runner, job);
}

/* Reads back, through the same engine and from the device, the requests that a timed pass made. */
static int verify(struct row *row, struct file *file, const struct pass *timed,
                  uint64_t *verified_bytes)
{
    struct job reader = row->job;
    struct runner runner = {0};
    struct pass pass = {.first = timed->first,
                        .count = timed->requests,
                        .seed = timed->seed,
                        .generation = file->generation,
                        .check = true};
    reader.writing = false;
    /* Whole passes are checked by the rank that reads them, which --shift makes another. */
    if (row->job.writing && (reader.workload->time_s == 0 || reader.collective)) {
        reader.path = file->read_path;
        reader.share = shifted(reader.workload);
        pass.count = 0;
    }
    if (row->job.writing && (team_agree(0) || storage_evict(file->path, &(uint64_t){0})))
        return -1;
    file->evicted |= row->job.writing;
    step_begin("verifying %s", row_name(&row->job));
    int result = step_end(runner_open(&runner, &reader) || pass_run(&runner, &pass) ? -1 : 0);
    runner_close(&runner);
    *verified_bytes = pass.bytes;
    return result;
}

static void add_totals(struct totals *sum, const struct totals *run)
{
    sum->bytes += run->bytes;
    sum->verified_bytes += run->verified_bytes;
    sum->collective.calls += run->collective.calls;
    sum->collective.granted += run->collective.granted;
    sum->collective.causes |= run->collective.causes;
    sum->fetched_bytes += run->fetched_bytes;
    sum->fetches_unknown |= run->fetches_unknown;
    sum->resident_bytes = max_u64(sum->resident_bytes, run->resident_bytes);
    sum->elapsed_s += run->elapsed_s;
    for (enum phase phase = 0; phase < PHASES; phase++)
        sum->phase_s[phase] += run->phase_s[phase];
}

/* A run of all ranks lasts until the slowest has ended. */
static void join_ranks(void *into, const void *from)
{
    struct totals *all = into, before = *all;
    const struct totals *other = from;
    add_totals(all, other);
    const struct totals *slower = other->elapsed_s > before.elapsed_s ? other : &before;
    all->elapsed_s = slower->elapsed_s;
    memcpy(all->phase_s, slower->phase_s, sizeof all->phase_s);
}

static int run_row(struct row *row, struct file *file)
{
    const struct job *job = &row->job;
    const struct workload *workload = job->workload;
    struct totals run = {0};
    struct pass pass = {.first = row->next_request,
                        .seed = workload->seed,
                        .generation = file->generation + job->writing,
                        .limit_s = workload->time_s / (double)workload->runs,
                        .sync = workload->sync && job->writing,
                        .timer = &row->timer,
                        .latencies = &row->latencies};
    uint64_t before, after;
    if (job->path && file_settle(file, job, &run.resident_bytes))
        return -1;
    bool counted = storage_bytes_fetched(&before);
    if (pass_run(&row->runner, &pass))
        return -1;
    run.fetches_unknown = !(storage_bytes_fetched(&after) && counted);
    run.fetched_bytes = after - before;
    run.bytes = pass.bytes;
    for (enum phase phase = 0; phase < PHASES; phase++)
        run.elapsed_s += run.phase_s[phase] = pass.phase_s[phase];
    run.collective = row->runner.job.granted;
    row->runner.job.granted = (struct collective){0};
    row->own_bytes += pass.bytes;
    row->own_transfer_s += pass.phase_s[PHASE_TRANSFER];
    row->next_request +=
        pass.requests; /* a run that --time cut short does not meet the same bytes again */
    if (team_agree(0))
        return -1; /* what follows must not slow a rank that is still being timed */
    if (job->writing && job->path) {
        file->generation++;
        file->request_bytes = 0;
        if (storage_sync(file->path))
            return -1; /* or the next run would pay for it */
    }
    if ((workload->verify && job->path && verify(row, file, &pass, &run.verified_bytes)) ||
        team_merge(&run, sizeof run, join_ranks))
        return -1;
    add_totals(&row->totals, &run);
    row->last_rate = gauge_bandwidth(run.bytes, run.elapsed_s);
    return spread_add(&row->rates, row->last_rate);
}

static bool wants_run(const struct row *row)
{
    const struct workload *workload = row->job.workload;
    /* Syncing and evicting between runs is not timed, so tiny files need a bound on the runs too.
     */
    uint64_t most =
        row->job.writing || workload->cold ? 20 * workload->runs : MAX_RUNS / 100 * workload->runs;
    return !row->skipped &&
           (row->rates.count < workload->runs ||
            (row->totals.elapsed_s < 0.95 * workload->time_s && row->rates.count < most));
}

/* Gives each row that wants one a run, and pairs it with the raw row's. Returns how many ran. */
static int run_round(struct group *group, struct file *files, uint64_t round)
{
    int ran = 0;
    for (size_t i = 0; i < group->count; i++) {
        struct row *row = &group->rows[round % 2 ? group->count - 1 - i : i];
        const struct workload *workload = row->job.workload;
        row->last_rate = NAN;
        if (!wants_run(row))
            continue;
        step_begin("%s, %s requests, depth %u, run %zu", row_name(&row->job),
                   label_bytes((double)row->job.request_bytes).text, row->job.depth, round + 1);
        progress_show(workload->time_s > 0 ? row->totals.elapsed_s / workload->time_s
                                           : (double)round / (double)workload->runs);
        if (step_end(run_row(row, &files[row->job.engine->file])))
            return -1;
        ran++;
    }
    for (size_t i = 1; i < group->count && group->rows[0].job.engine == &engine_posix; i++)
        if (group->rows[i].job.path &&
            spread_add(&group->rows[i].ratios, group->rows[i].last_rate / group->rows[0].last_rate))
            return -1;
    return ran;
}

static int run_group(struct group *group, struct file *files, json_t *report)
{
    int result = 0;
    for (size_t i = 0; !result && i < group->count; i++)
        result = open_row(&group->rows[i], &files[group->rows[i].job.engine->file]);
    for (uint64_t round = 0; !result && (result = run_round(group, files, round)) > 0; round++)
        result = 0;
    for (size_t i = 0; i < group->count; i++) {
        struct row *row = &group->rows[i];
        runner_close(&row->runner);
        result = result || error_status() ? -1 : row_report(row, report);
        spread_free(&row->rates);
        spread_free(&row->ratios);
    }
    return result;
}

int sweep_measure(const struct workload *workload, json_t *report)
{
    struct group group = {0};
    struct file files[FILE_NONE + 1] = {{0}};
    int result = check_needs(&group, workload);
    storage_warn(workload->dir, report);
    for (unsigned operation = WRITES; operation >= READS; operation--)
        for (size_t i = 0;
             !result && (workload->operations & operation) && i < workload->requests.count; i++)
            result = plan_group(&group, workload, operation == WRITES,
                                (uint64_t)workload->requests.values[i].number) ||
                             run_group(&group, files, report)
                         ? -1
                         : 0;
    free(group.rows);
    if (workload->engines != 1U << ENGINE_NULL)
        answer_add(report);
    return result;
}

/* One run of one job over its file: open, transfer, sync and close. These are the timed loops. */
#include "iopipe/measure/internal.h"

#include "app/progress.h"
#include "base/memory.h"
#include "team/team.h"

/* Small writes go round this much different data, which is more than a compressing file system
 * looks at. */
#define VARIETY_BYTES (256 * KIB)

#define NO_DEADLINE UINT64_MAX

static uint64_t buffer_stride(const struct job *job)
{
    return ceil_div(job->request_bytes, PAGE_BYTES) * PAGE_BYTES;
}

static unsigned buffer_count(const struct job *job)
{
    if (job->writing && job->depth == 1)
        return (unsigned)ceil_div(VARIETY_BYTES, buffer_stride(job));
    return job->depth;
}

uint64_t runner_buffer_bytes(const struct job *job)
{
    return capped_product(buffer_stride(job), buffer_count(job));
}

static int make_buffers(struct runner *runner)
{
    const struct job *job = &runner->job;
    unsigned count = buffer_count(job);

    runner->buffer_count = count;
    runner->buffers = memory_pages(runner_buffer_bytes(job));
    runner->requests = memory_new(count, sizeof(struct io_request));
    runner->idle = memory_new(count, sizeof(struct io_request *));
    runner->batch = memory_new(count, sizeof(struct io_request *));
    if (!runner->buffers || !runner->requests || !runner->idle || !runner->batch)
        return -1;

    uint64_t first_number = (uint64_t)team_rank() * MAX_DEPTH;
    for (unsigned i = 0; i < count; i++) {
        char *buffer = runner->buffers + i * buffer_stride(job);

        runner->requests[i].buffer = buffer;
        if (job->writing)
            test_data_fill(job->workload, buffer, job->request_bytes, first_number + i);
    }
    return 0;
}

int runner_open(struct runner *runner, const struct job *job)
{
    const struct engine *engine = job->engine;

    *runner = (struct runner){.job = *job};
    runner->job.fd = -1;
    if (make_buffers(runner))
        return -1;

    runner->job.state = memory_new(1, engine->state_bytes);
    if (!runner->job.state)
        return -1;
    return engine->setup ? engine->setup(&runner->job) : 0;
}

void runner_close(struct runner *runner)
{
    if (runner->job.state && runner->job.engine->teardown)
        runner->job.engine->teardown(&runner->job);

    free(runner->job.state);
    free(runner->buffers);
    free(runner->requests);
    free(runner->idle);
    free(runner->batch);
    *runner = (struct runner){0};
}

/* A rank's requests, as the numbers first, first + stride, ... among those of the whole file. */
struct partition {
    uint64_t first;
    uint64_t stride;
    uint64_t count;
    bool is_short; /* some other rank has one more */
};

/* How far a run has come. */
struct request_cursor {
    struct io_run *run;
    const struct job *job;
    struct partition partition;
    bool random;
    uint64_t next;      /* within the partition */
    uint64_t remaining; /* requests that are still to be started */
    uint64_t deadline_ns;
};

static struct partition partition_of(const struct job *job)
{
    if (job->listed.items)
        return (struct partition){.stride = 1, .count = job->listed.count};

    uint64_t total = ceil_div(job->workload->size_bytes, job->request_bytes);
    uint64_t ranks = team_size();
    uint64_t each = total / ranks;
    uint64_t extra = total % ranks; /* so many first ranks have one more */

    struct partition partition = {
        .first = each * job->partition + min_u64(job->partition, extra),
        .stride = 1,
        .count = job->partition < extra ? each + 1 : each,
        .is_short = extra > 0 && job->partition >= extra,
    };
    if (job->workload->decomposition == DECOMPOSITION_INTERLEAVED) {
        partition.first = job->partition;
        partition.stride = ranks;
    }
    return partition;
}

static struct request_cursor start_cursor(struct io_run *run, const struct job *job)
{
    struct partition partition = partition_of(job);
    struct request_cursor cursor = {
        .run = run,
        .job = job,
        .partition = partition,
        .random = job->workload->order == REQUESTS_RANDOM && !run->in_order,
        .next = partition.count ? run->first_request % partition.count : 0,
        .remaining = run->request_count == ALL_REQUESTS ? partition.count : run->request_count,
        .deadline_ns = NO_DEADLINE,
    };

    /* Every rank must make each collective call, so none may stop early. A user's data is not
     * the same throughout, so every engine must read all of it. */
    if (run->limit_s > 0 && !job->collective && !job->listed.items)
        cursor.deadline_ns = gauge_tic() + (uint64_t)(run->limit_s * NS_PER_S);
    return cursor;
}

static void prepare_request(struct request_cursor *cursor, struct io_request *request)
{
    const struct job *job = cursor->job;
    const struct partition *partition = &cursor->partition;

    uint64_t index = cursor->next;
    if (cursor->random)
        index = shuffled(index, partition->count, job->workload->seed);

    if (job->listed.items) {
        request->offset = job->listed.items[index].offset;
        request->bytes = job->listed.items[index].bytes;
    } else {
        request->offset = (partition->first + index * partition->stride) * job->request_bytes;
        request->bytes = min_u64(job->request_bytes, job->workload->size_bytes - request->offset);
    }
    request->done_bytes = 0;
    if (job->writing)
        test_data_mark(request->buffer, request->bytes, request->offset, cursor->run->generation);

    cursor->next = cursor->next + 1 == partition->count ? 0 : cursor->next + 1;
    cursor->remaining--;
}

static int record_request(struct request_cursor *cursor, const struct io_request *request,
                          uint64_t now_ns)
{
    struct io_run *run = cursor->run;

    run->done_requests++;
    run->done_bytes += request->bytes;
    if (now_ns >= cursor->deadline_ns)
        cursor->remaining = 0;

    if (run->latencies)
        gauge_samples_add(run->latencies, now_ns - request->begun_ns);
    else
        progress_show((double)run->done_requests /
                      (double)(run->done_requests + cursor->remaining));

    if (!run->verify)
        return 0;
    return test_data_verify(cursor->job->workload, request->buffer, request->bytes, request->offset,
                            run->generation);
}

static int transfer_one_by_one(struct runner *runner, struct request_cursor *cursor)
{
    struct job *job = &runner->job;
    unsigned buffer = 0;

    while (cursor->remaining) {
        struct io_request *request = &runner->requests[buffer];
        prepare_request(cursor, request);

        request->begun_ns = gauge_tic();
        if (job->engine->transfer(job, request))
            return -1;
        if (record_request(cursor, request, gauge_tic()))
            return -1;

        buffer = buffer + 1 == runner->buffer_count ? 0 : buffer + 1;
    }

    /* The other ranks have one more collective call to make, which this one must join. */
    if (job->collective && cursor->partition.is_short)
        return job->engine->transfer(job, &(struct io_request){.buffer = runner->buffers});
    return 0;
}

/* Keeps job->depth requests in flight. The first `idle` of runner->idle are free for use. */
static int transfer_queued(struct runner *runner, struct request_cursor *cursor)
{
    struct job *job = &runner->job;
    unsigned idle = job->depth;
    for (unsigned i = 0; i < idle; i++)
        runner->idle[i] = &runner->requests[i];

    while (cursor->remaining || idle < job->depth) {
        unsigned count = (unsigned)min_u64(idle, cursor->remaining);
        for (unsigned i = 0; i < count; i++) {
            runner->batch[i] = runner->idle[--idle];
            prepare_request(cursor, runner->batch[i]);
        }

        uint64_t begun_ns = gauge_tic();
        for (unsigned i = 0; i < count; i++)
            runner->batch[i]->begun_ns = begun_ns;
        if (count > 0 && job->engine->submit(job, runner->batch, count))
            return -1;

        int finished = job->engine->reap(job, runner->idle + idle);
        if (finished < 0)
            return -1;

        uint64_t now_ns = gauge_tic();
        for (; finished > 0; finished--, idle++)
            if (record_request(cursor, runner->idle[idle], now_ns))
                return -1;
    }
    return 0;
}

static int transfer_all(struct io_run *run, struct runner *runner)
{
    struct request_cursor cursor = start_cursor(run, &runner->job);

    if (runner->job.engine->queued)
        return transfer_queued(runner, &cursor);
    return transfer_one_by_one(runner, &cursor);
}

static int run_phase(struct io_run *run, struct runner *runner, enum phase phase)
{
    struct job *job = &runner->job;
    const struct engine *engine = job->engine;

    switch (phase) {
    case PHASE_OPEN:
        return engine->open ? engine->open(job) : 0;
    case PHASE_TRANSFER:
        return transfer_all(run, runner);
    case PHASE_SYNC:
        return engine->sync ? engine->sync(job) : 0;
    default:
        return engine->close ? engine->close(job) : 0;
    }
}

static int run_phases(struct io_run *run, struct runner *runner)
{
    uint64_t begun_ns = gauge_tic();

    for (enum phase phase = 0; phase < PHASES; phase++) {
        if (phase == PHASE_SYNC && !run->sync)
            continue;

        if (run_phase(run, runner, phase)) {
            /* Closing may be collective, and the other ranks are not coming. */
            if (phase != PHASE_CLOSE && team_size() == 1)
                (void)run_phase(run, runner, PHASE_CLOSE);
            return -1;
        }

        uint64_t now_ns = gauge_tic();
        run->phase_s[phase] = (double)(now_ns - begun_ns) / NS_PER_S;
        begun_ns = now_ns;
    }
    return 0;
}

int io_run_execute(struct io_run *run, struct runner *runner)
{
    if (team_agree(0))
        return -1;

    if (run->timer && timing_start(run->timer))
        return -1;
    if (run_phases(run, runner))
        return -1;
    if (run->timer && timing_stop(run->timer))
        return -1;
    return 0;
}

int io_run_execute_once(struct io_run *run, const struct job *job)
{
    AUTO(runner_close) struct runner runner;
    return runner_open(&runner, job) ? -1 : io_run_execute(run, &runner);
}

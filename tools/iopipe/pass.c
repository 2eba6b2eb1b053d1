#include "pass.h"

#include "base/memory.h"
#include "stamp.h"
#include "team/team.h"

/* Small writes go round this much different data, which is more than a compressing file system
 * looks at. */
#define VARIETY_BYTES (256 * KIB)

static uint64_t slot_bytes(const struct job *job)
{
    return ceil_div(job->request_bytes, 4 * KIB) * 4 * KIB;
}

static unsigned slot_count(const struct job *job)
{
    return job->depth > 1 || !job->writing ? job->depth
                                           : (unsigned)ceil_div(VARIETY_BYTES, slot_bytes(job));
}

uint64_t runner_bytes(const struct job *job)
{
    return capped_product(slot_bytes(job), slot_count(job));
}

int runner_open(struct runner *runner, const struct job *job)
{
    unsigned count = slot_count(job);
    *runner = (struct runner){.job = *job,
                              .pool = memory_pages(runner_bytes(job)),
                              .slot_count = count,
                              .slots = memory_new(count, sizeof(struct request)),
                              .idle = memory_new(count, sizeof(struct request *)),
                              .batch = memory_new(count, sizeof(struct request *))};
    runner->job.fd = -1;
    runner->job.state = memory_new(1, job->engine->state_bytes);
    if (!runner->pool || !runner->slots || !runner->idle || !runner->batch || !runner->job.state)
        return -1;
    for (unsigned i = 0; i < count; i++) {
        runner->slots[i].buffer = runner->pool + i * slot_bytes(job);
        if (job->writing)
            stamp_fill(job->workload, runner->slots[i].buffer, job->request_bytes,
                       (uint64_t)team_rank() * MAX_DEPTH + i);
    }
    return job->engine->setup ? job->engine->setup(&runner->job) : 0;
}

void runner_close(struct runner *runner)
{
    if (runner->job.state && runner->job.engine->teardown)
        runner->job.engine->teardown(&runner->job);
    free(runner->job.state);
    free(runner->pool);
    free(runner->slots);
    free(runner->idle);
    free(runner->batch);
    *runner = (struct runner){0};
}

/* The requests of one pass, as the numbers base, base + step, ... of the file's. */
struct course {
    struct pass *pass;
    struct job *job;
    uint64_t base, step, own; /* own: how many there are */
    uint64_t at, left, deadline_ns;
    bool random, pads;
};

static struct course plan(struct job *job, struct pass *pass)
{
    const struct workload *workload = job->workload;
    uint64_t total = ceil_div(workload->size_bytes, job->request_bytes), ranks = team_size(),
             each = total / ranks;
    struct course course = {pass,
                            job,
                            .base = workload->interleaved
                                        ? job->share
                                        : each * job->share + min_u64(job->share, total % ranks),
                            .step = workload->interleaved ? ranks : 1,
                            .own = each + (job->share < total % ranks),
                            .random = workload->random && !job->creating};
    course.at = course.own ? pass->first % course.own : 0;
    course.left = pass->count ? pass->count : course.own;
    /* Every rank must make each collective call, so none may stop early, and some need an empty
     * one. */
    course.pads = job->collective && course.own < ceil_div(total, ranks);
    course.deadline_ns = pass->limit_s > 0 && !job->collective
                             ? gauge_tic() + (uint64_t)(pass->limit_s * 1e9)
                             : UINT64_MAX;
    return course;
}

static void aim(struct course *course, struct request *request)
{
    const struct job *job = course->job;
    uint64_t number =
        course->random ? shuffled(course->at, course->own, course->pass->seed) : course->at;
    request->offset = (course->base + number * course->step) * job->request_bytes;
    request->bytes = min_u64(job->request_bytes, job->workload->size_bytes - request->offset);
    request->done = 0;
    if (job->writing)
        stamp_apply(request->buffer, request->bytes, request->offset, course->pass->generation);
    course->at = course->at + 1 == course->own ? 0 : course->at + 1;
    course->left--;
}

static int account(struct course *course, const struct request *request, uint64_t now_ns)
{
    struct pass *pass = course->pass;
    pass->requests++;
    pass->bytes += request->bytes;
    if (now_ns >= course->deadline_ns)
        course->left = 0;
    if (pass->latencies)
        gauge_samples_add(pass->latencies, now_ns - request->begun_ns);
    else
        progress_show((double)pass->requests / (double)(pass->requests + course->left));
    return pass->check ? stamp_check(course->job->workload, request->buffer, request->bytes,
                                     request->offset, pass->generation)
                       : 0;
}

static int transfer_singly(struct runner *runner, struct course *course)
{
    for (unsigned slot = 0; course->left; slot = slot + 1 == runner->slot_count ? 0 : slot + 1) {
        struct request *request = &runner->slots[slot];
        aim(course, request);
        request->begun_ns = gauge_tic();
        if (runner->job.engine->submit(&runner->job, &request, 1) ||
            account(course, request, gauge_tic()))
            return -1;
    }
    struct request empty = {.buffer = runner->pool};
    return course->pads ? runner->job.engine->submit(&runner->job, &(struct request *){&empty}, 1)
                        : 0;
}

static int transfer_queued(struct runner *runner, struct course *course)
{
    struct job *job = &runner->job;
    unsigned idle = job->depth;
    for (unsigned i = 0; i < idle; i++)
        runner->idle[i] = &runner->slots[i];
    while (course->left || idle < job->depth) {
        unsigned count = (unsigned)min_u64(idle, course->left);
        for (unsigned i = 0; i < count; i++)
            aim(course, runner->batch[i] = runner->idle[--idle]);
        uint64_t now_ns = gauge_tic();
        for (unsigned i = 0; i < count; i++)
            runner->batch[i]->begun_ns = now_ns;
        int finished = count && job->engine->submit(job, runner->batch, count)
                           ? -1
                           : job->engine->reap(job, runner->idle + idle);
        if (finished < 0)
            return -1;
        for (now_ns = gauge_tic(); finished-- > 0;)
            if (account(course, runner->idle[idle++], now_ns))
                return -1;
    }
    return 0;
}

static int run_phase(struct runner *runner, struct pass *pass, enum phase phase)
{
    const struct engine *engine = runner->job.engine;
    if (phase == PHASE_TRANSFER) {
        struct course course = plan(&runner->job, pass);
        return engine->reap ? transfer_queued(runner, &course) : transfer_singly(runner, &course);
    }
    int (*work)(struct job *) = phase == PHASE_OPEN   ? engine->open
                                : phase == PHASE_SYNC ? engine->sync
                                                      : engine->close;
    return work ? work(&runner->job) : 0;
}

int pass_run(struct runner *runner, struct pass *pass)
{
    if (team_agree(0))
        return -1;
    if (pass->timer && gauge_timer_start(pass->timer))
        return fail_errno("cannot read the clock");
    uint64_t begun_ns = gauge_tic();
    for (enum phase phase = 0; phase < PHASES; phase++) {
        if (phase == PHASE_SYNC && !pass->sync)
            continue;
        if (run_phase(runner, pass, phase)) {
            /* Closing may be collective, and the other ranks are not coming. */
            if (phase != PHASE_CLOSE && team_size() == 1)
                (void)run_phase(runner, pass, PHASE_CLOSE);
            return -1;
        }
        uint64_t now_ns = gauge_tic();
        pass->phase_s[phase] = (double)(now_ns - begun_ns) / 1e9;
        begun_ns = now_ns;
    }
    return pass->timer && gauge_timer_stop(pass->timer) ? fail_errno("cannot read the clock") : 0;
}

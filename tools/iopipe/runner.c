#include "runner.h"

#include "base/memory.h"
#include "team/team.h"
#include "test_data.h"

/* Small writes go round this much different data, which is more than a compressing file system
 * looks at. */
#define VARIETY_BYTES (256 * KIB)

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
    runner->requests = memory_new(count, sizeof(struct request));
    runner->idle = memory_new(count, sizeof(struct request *));
    runner->batch = memory_new(count, sizeof(struct request *));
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

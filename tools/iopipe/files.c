#include "files.h"

#include "cli/scratch.h"
#include "pass.h"
#include "storage.h"
#include "team/team.h"

int file_create(struct file *file, const struct workload *workload)
{
    file->path = scratch_file(workload->dir);
    return file->path ? 0 : -1;
}

int file_prepare(struct file *file, const struct job *job)
{
    const struct workload *workload = job->workload;
    bool checked = workload->verify && !job->writing;
    if (file->generation && (!checked || file->request_bytes == job->request_bytes))
        return 0;
    struct job writer = *job;
    writer.writing = writer.creating = true;
    writer.depth = 1;
    writer.direct = job->direct && job->engine->file == FILE_HDF5;
    writer.engine = job->engine->file == FILE_RAW ? &engine_posix : job->engine;
    /* Stamps follow the requests' edges, but when nothing is checked, larger requests are quicker. */
    if (!checked && workload->spec.shape.rank == 1)
        writer.request_bytes = min_u64(workload->size_bytes, MIB);
    struct runner runner;
    struct pass pass = {.generation = ++file->generation, .sync = true};
    file->request_bytes = writer.request_bytes;
    file->evicted = writer.direct;
    step_begin("writing the %s file", job->engine->file == FILE_RAW ? "raw" : "HDF5");
    int result = runner_open(&runner, &writer) || pass_run(&runner, &pass) ? -1 : 0;
    runner_close(&runner);
    return step_end(result);
}

int file_settle(struct file *file, const struct job *job, uint64_t *resident_bytes)
{
    uint64_t resident = 0;
    /* A direct write would otherwise pay for dropping the pages that a buffered row left. */
    if (job->workload->cold || (job->direct && job->writing)) {
        file->evicted = true;
        if (storage_evict(file->path, &resident))
            return -1;
    } else if (file->evicted && !job->direct) {
        file->evicted = false;
        if (storage_warm(file->path))
            return -1;
    }
    *resident_bytes = job->workload->cold ? resident : 0;
    return 0;
}

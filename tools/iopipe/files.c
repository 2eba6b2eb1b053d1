#include "files.h"

#include "app/scratch.h"
#include "pass.h"
#include "storage.h"
#include "team/team.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

/* In a folder of its own, since MPI-IO puts lock files beside it. */
static const char *create_in(const char *dir)
{
    const char *folder = scratch_folder(dir),
               *path = folder ? text_format("%s/data", folder) : NULL;
    int fd = path && *path ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
    if (fd >= 0 && !close(fd))
        return path;
    (void)fail_errno("cannot create a scratch file in '%s'", dir);
    return NULL;
}

int file_create(struct file *file, const struct workload *workload)
{
    char name[PATH_MAX] = "";
    bool creates = workload->file_per_rank || team_rank() == 0;
    if (creates && !(file->path = create_in(workload->dir)))
        return -1;
    if (creates)
        snprintf(name, sizeof name, "%s",
                 file->path + (workload->file_per_rank ? 0 : strlen(workload->dir)));
    if (workload->file_per_rank ? team_fetch(name, sizeof name, (unsigned)workload->shift)
                                : team_share(name, sizeof name))
        return -1;
    file->read_path = text_format("%s%s", workload->file_per_rank ? "" : workload->dir, name);
    if (access(file->read_path, R_OK | W_OK))
        return fail_errno("cannot reach another rank's file in '%s', which all ranks must share",
                          workload->dir);
    if (creates)
        return 0;
    /* Any rank may be the last one alive. */
    file->path = file->read_path;
    return scratch_adopt(
               text_format("%.*s", (int)(strrchr(file->path, '/') - file->path), file->path))
               ? 0
               : -1;
}

int file_prepare(struct file *file, const struct job *job)
{
    const struct workload *workload = job->workload;
    bool checked = workload->verify && !job->writing;
    bool shared_alike = !workload->file_per_rank || file->laid_bytes == job->request_bytes;
    if (file->generation && shared_alike && (!checked || file->request_bytes == job->request_bytes))
        return 0;
    struct job writer = *job;
    writer.writing = writer.creating = true;
    writer.depth = 1;
    writer.path = file->path;
    writer.share = team_rank();
    writer.collective = job->engine->file == FILE_HDF5 && workload_is_parallel(workload) &&
                        workload->spec.filters.count;
    writer.direct = job->direct && job->engine->file == FILE_HDF5;
    writer.engine = job->engine->file == FILE_RAW ? &engine_posix : job->engine;
    /* Stamps follow the requests' edges, but when nothing is checked, larger requests are quicker.
     */
    if (!checked && !workload->file_per_rank && workload->spec.layout.shape.rank == 1)
        writer.request_bytes = min_u64(workload->size_bytes, MIB);
    struct runner runner;
    struct pass pass = {.generation = ++file->generation, .sync = true};
    file->laid_bytes = file->request_bytes = writer.request_bytes;
    file->evicted = writer.direct;
    step_begin("writing the %s file", job->engine->file == FILE_RAW ? "raw" : "HDF5");
    int result = runner_open(&runner, &writer) || pass_run(&runner, &pass) ? -1 : 0;
    runner_close(&runner);
    return team_agree(step_end(result));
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

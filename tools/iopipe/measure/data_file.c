#include "iopipe/measure/internal.h"

#include "app/progress.h"
#include "app/scratch.h"
#include "base/paths.h"
#include "team/team.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILL_REQUEST_BYTES MIB

/* In a folder of its own, since MPI-IO puts lock files beside it. */
static int create_empty(struct data_file *file, const char *dir, struct arena *arena)
{
    const char *folder = scratch_folder(dir);
    if (!folder)
        return -1;

    file->path = arena_text(arena, text_format("%s/data", folder));
    if (error_status())
        return -1;

    int fd = open(file->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0 || close(fd))
        return fail_errno("cannot create a scratch file in '%s'", dir);
    return 0;
}

static int check_reachable(const char *path, const char *dir)
{
    if (access(path, R_OK | W_OK))
        return fail_errno("cannot reach another rank's file in '%s', which all ranks must share",
                          dir);
    return 0;
}

static int create_per_rank(struct data_file *file, const struct workload *workload,
                           struct arena *arena)
{
    if (create_empty(file, workload->dir, arena))
        return -1;

    char path[PATH_MAX] = "";
    snprintf(path, sizeof path, "%s", file->path);
    if (team_fetch(path, sizeof path, (unsigned)workload->shift))
        return -1;

    file->read_path = arena_text(arena, path);
    return check_reachable(file->read_path, workload->dir);
}

static int create_shared(struct data_file *file, const char *dir, struct arena *arena)
{
    /* Each rank finds it under its own --dir. */
    char within_dir[PATH_MAX] = "";
    if (team_rank() == 0) {
        if (create_empty(file, dir, arena))
            return -1;
        snprintf(within_dir, sizeof within_dir, "%s", file->path + strlen(dir));
    }
    if (team_broadcast(within_dir, sizeof within_dir))
        return -1;

    file->path = arena_text(arena, text_format("%s%s", dir, within_dir));
    file->read_path = file->path;
    if (check_reachable(file->path, dir))
        return -1;
    if (team_rank() == 0)
        return 0;

    /* Any rank may be the last one alive, so each is ready to remove the folder. */
    int folder_length = (int)(strrchr(file->path, '/') - file->path);
    return scratch_adopt(text_format("%.*s", folder_length, file->path)) ? 0 : -1;
}

int data_file_create(struct data_file *file, const struct workload *workload, struct arena *arena)
{
    if (workload->user) {
        file->path = file->read_path = workload->user->dataset.file;
        return 0;
    }

    if (workload->file_per_rank)
        return create_per_rank(file, workload, arena);
    return create_shared(file, workload->dir, arena);
}

static bool verifies_reads(const struct job *job)
{
    return job->workload->verify && !job->writing;
}

static bool needs_filling(const struct data_file *file, const struct job *job)
{
    if (!file->is_filled)
        return true;
    if (job->workload->file_per_rank && file->created_request_bytes != job->request_bytes)
        return true;
    return verifies_reads(job) && file->marked_request_bytes != job->request_bytes;
}

/* The job that writes the file for `job` to work on. */
static struct job filling_job(const struct data_file *file, const struct job *job)
{
    const struct workload *workload = job->workload;
    bool is_hdf5 = job->engine->file_kind == FILE_HDF5;
    bool is_filtered = workload->dataset.filters.count > 0;

    struct job filler = {
        .workload = workload,
        .engine = is_hdf5 ? job->engine : &engine_posix,
        .path = file->path,
        .request_bytes = job->request_bytes,
        .depth = 1,
        .partition = team_rank(),
        .writing = true,
        .creating = true,
        .direct = is_hdf5 && job->direct,
        .collective = is_hdf5 && is_filtered && workload_is_parallel(workload),
    };

    /* Marks follow the requests' edges, but when nothing is checked, larger requests are quicker.
     */
    if (!verifies_reads(job) && !workload->file_per_rank &&
        workload->dataset.layout.shape.rank == 1)
        filler.request_bytes = min_u64(workload->size_bytes, FILL_REQUEST_BYTES);
    return filler;
}

int data_file_fill(struct data_file *file, const struct job *job)
{
    if (!needs_filling(file, job))
        return 0;

    struct job filler = filling_job(file, job);
    file->generation++;
    file->is_filled = true;
    file->created_request_bytes = filler.request_bytes;
    file->marked_request_bytes = filler.request_bytes;
    file->evicted = filler.direct;

    struct io_run run = {
        .request_count = ALL_REQUESTS,
        .generation = file->generation,
        .in_order = true,
        .sync = true,
    };
    step_begin("writing the %s file", job->engine->file_kind == FILE_RAW ? "raw" : "HDF5");
    int result = step_end(io_run_execute_once(&run, &filler));
    return team_agree(result);
}

int data_file_evict(struct data_file *file, uint64_t *resident_bytes)
{
    file->evicted = true;
    return page_cache_evict(file->path, resident_bytes);
}

/* The sync makes the file system free its blocks now, and not during the next run. */
static int remove_file(struct data_file *file, const struct workload *workload)
{
    file->is_filled = false;
    if (!workload->file_per_rank && team_rank() > 0)
        return 0;

    if (unlink(file->path))
        return fail_errno("cannot remove '%s'", file->path);
    return page_cache_sync_folder(path_folder(file->path));
}

int data_file_prepare_run(struct data_file *file, const struct job *job, uint64_t *resident_bytes)
{
    *resident_bytes = 0;
    if (job->creating)
        return remove_file(file, job->workload);
    if (job->workload->cold)
        return data_file_evict(file, resident_bytes);

    /* A direct write would otherwise pay for dropping the pages that a buffered row left. */
    uint64_t ignored;
    if (job->direct && job->writing)
        return data_file_evict(file, &ignored);

    if (job->direct || !file->evicted)
        return 0;
    file->evicted = false;
    return page_cache_load(file->path);
}

int data_file_finish_writing(struct data_file *file)
{
    file->generation++;
    file->marked_request_bytes = 0;
    return page_cache_sync(file->path);
}

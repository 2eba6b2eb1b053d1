#include "mpi_job.h"

#include "app/scratch.h"
#include "base/text.h"
#include "gauge/gauge.h"
#include "job_key.h"
#include "launcher.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define POLL_NS 20000000
#define PATIENCE_S 60.0

/* After a failure the launcher is about to end the job, so there is little time. */
#define PATIENCE_AFTER_FAILURE_S 0.3

/* Its name can be guessed, so one that is there already has to be checked. */
static int make_own_folder(const char *folder, const char *dir)
{
    bool exists = mkdir(folder, S_IRWXU) == 0 || errno == EEXIST;

    struct stat status;
    if (!exists || lstat(folder, &status))
        return fail_errno("cannot create a scratch folder in '%s'", dir);
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid())
        return fail("'%s' is not ours", folder);
    return 0;
}

const char *mpi_job_folder(const char *dir)
{
    const char *folder = text_format("%s/.h5gauge-job-%016zx", dir, job_key());
    if (make_own_folder(folder, dir))
        return NULL;

    return launcher_rank() == 0 ? scratch_adopt(folder) : folder;
}

static const char *done_marker(const char *folder, int64_t rank)
{
    return text_format("%s/done-%ld", folder, (long)rank);
}

int mpi_job_mark_done(const char *folder)
{
    const char *marker = done_marker(folder, launcher_rank());
    int fd = open(marker, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);

    /* Without the folder, rank 0 has given up on the job. */
    if (fd < 0 && errno == ENOENT)
        return 0;
    if (fd < 0 || close(fd))
        return fail_errno("cannot write to '%s'", folder);
    return 0;
}

static bool await_rank(const char *folder, int64_t rank, const sigset_t *signals,
                       uint64_t deadline_ns)
{
    ARENA_SCOPE;
    const char *marker = done_marker(folder, rank);

    while (access(marker, F_OK)) {
        int signal = sigtimedwait(signals, NULL, &(struct timespec){.tv_nsec = POLL_NS});
        if (signal == SIGTERM || signal == SIGINT || gauge_tic() > deadline_ns)
            return false;
    }
    return true;
}

void mpi_job_await_ranks(const char *folder, bool command_failed, const sigset_t *signals,
                         struct messages *messages)
{
    double patience_s = command_failed ? PATIENCE_AFTER_FAILURE_S : PATIENCE_S;
    uint64_t deadline_ns = gauge_tic() + (uint64_t)(patience_s * NS_PER_S);
    int64_t size = launcher_size();

    for (int64_t rank = 1; rank < size; rank++) {
        if (await_rank(folder, rank, signals, deadline_ns))
            continue;

        messages_warn(messages,
                      "rank %ld had not ended, so its profile may be partial or missing; --dir "
                      "must be shared by all ranks",
                      (long)rank);
        return;
    }
}

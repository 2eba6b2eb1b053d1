#include "h5prof/run/internal.h"

#include "app/scratch.h"
#include "base/system.h"
#include "base/text.h"
#include "gauge/gauge.h"
#include "h5prof/launcher.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_ANCESTORS 16
#define PROXY_OPTION "--control-port"

static const char *const job_variables[] = {
    "PMIX_NAMESPACE",
    "OMPI_MCA_ess_base_jobid",
    "OMPI_MCA_orte_precondition_transports",
    "PMI_JOBID",
    "I_MPI_HYDRA_UUID",
    "PALS_APID",
    "FLUX_JOB_ID",
    "SLURM_JOB_ID",
    "SLURM_STEP_ID",
};

/* The word after PROXY_OPTION in a process's command line, in the current arena; or NULL. */
static const char *control_port_of(long pid)
{
    FILE *words = fopen(text_format("/proc/%ld/cmdline", pid), "re");
    if (!words)
        return NULL;

    char *word = NULL;
    size_t room = 0;
    bool is_next = false;
    const char *port = NULL;
    while (!port && getdelim(&word, &room, '\0', words) > 0) {
        port = is_next ? text_format("%s", word) : NULL;
        is_next = strcmp(word, PROXY_OPTION) == 0;
    }

    free(word);
    (void)fclose(words);
    return port;
}

/* MPICH's mpiexec sets no variable for its job. But it starts the ranks of each machine from a
 * proxy, and tells all the proxies the one port at which to reach it. */
static const char *find_control_port(void)
{
    long pid = getppid();

    for (int i = 0; i < MOST_ANCESTORS && pid > 1; i++) {
        const char *port = control_port_of(pid);
        if (port)
            return port;

        const char *parent = system_field(text_format("/proc/%ld/status", pid), "PPid");
        pid = parent ? strtol(parent, NULL, 10) : 0;
    }
    return NULL;
}

/* The same on all ranks of this job, and different in any other that runs meanwhile. */
static uint64_t job_key(void)
{
    ARENA_SCOPE;
    const char *port = getenv("PMI_RANK") ? find_control_port() : NULL;
    const char *marks = port ? port : "";

    for (size_t i = 0; i < COUNT_OF(job_variables); i++) {
        const char *value = getenv(job_variables[i]);
        if (value)
            marks = text_join(marks, " ", value);
    }

    /* With no mark at all, the ranks can only be known by the process that started them. */
    if (!*marks)
        marks = text_format("%ld", (long)getppid());
    return mix64(hash_text(getuid(), marks));
}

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

#include "job_key.h"

#include "base/system.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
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

uint64_t job_key(void)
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

#include "launcher.h"

#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

/* The environment variables that a launcher sets. */
struct launcher {
    const char *rank;
    const char *size;
};

static const struct launcher launchers[] = {
    {.rank = "OMPI_COMM_WORLD_RANK", .size = "OMPI_COMM_WORLD_SIZE"}, /* Open MPI */
    {.rank = "PMI_RANK", .size = "PMI_SIZE"},                         /* MPICH */

    /* A batch script has a SLURM_PROCID too, but no step. */
    {.rank = "SLURM_PROCID", .size = "SLURM_STEP_NUM_TASKS"},
};

struct job_place {
    int64_t rank;
    int64_t size;
};

static struct job_place find_place(void)
{
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        const char *rank = getenv(launchers[i].rank);
        const char *size = getenv(launchers[i].size);

        if (rank && size)
            return (struct job_place){.rank = strtoll(rank, NULL, 10),
                                      .size = strtoll(size, NULL, 10)};
    }
    return (struct job_place){.rank = -1, .size = -1};
}

int64_t launcher_rank(void)
{
    return find_place().rank;
}

int64_t launcher_size(void)
{
    return find_place().size;
}

/* Distributions add to these names, as in mpirun.openmpi. */
bool launcher_is_named(const char *command)
{
    static const char *const names[] = {"mpirun", "mpiexec", "orterun", "prterun",
                                        "srun",   "aprun",   "jsrun",   "ibrun"};
    const char *name = basename(command);
    size_t length = strcspn(name, ".-_");

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (length == strlen(names[i]) && strncmp(name, names[i], length) == 0)
            return true;
    return false;
}

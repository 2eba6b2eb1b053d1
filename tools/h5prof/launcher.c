/* What mpirun and srun tell a process about its job. */
#include "ledger.h"

#include <stdlib.h>

/* Open MPI, MPICH and Slurm. A batch script has a SLURM_PROCID too, but no step. */
static const char *const variables[][2] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                           {"PMI_RANK", "PMI_SIZE"},
                                           {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};

static int64_t launcher_number(int which)
{
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *values[] = {getenv(variables[i][0]), getenv(variables[i][1])};
        if (values[0] && values[1])
            return strtoll(values[which], NULL, 10);
    }
    return -1;
}

int64_t launcher_rank(void)
{
    return launcher_number(0);
}

int64_t launcher_size(void)
{
    return launcher_number(1);
}

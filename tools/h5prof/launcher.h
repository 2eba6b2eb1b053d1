/* What mpirun and srun tell a process about its job. */
#ifndef H5PROF_LAUNCHER_H
#define H5PROF_LAUNCHER_H

#include <stdbool.h>
#include <stdint.h>

/* Both are -1 outside MPI. */
int64_t launcher_rank(void);
int64_t launcher_size(void);

/* Whether a command is mpirun or one of its kind. */
bool launcher_is_named(const char *command);

#endif

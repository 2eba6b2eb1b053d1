/* What mpirun and srun tell a process about its job. */
#ifndef H5PROF_LAUNCHER_H
#define H5PROF_LAUNCHER_H

#include <stdint.h>

/* Both are -1 outside MPI. */
int64_t launcher_rank(void);
int64_t launcher_size(void);

#endif

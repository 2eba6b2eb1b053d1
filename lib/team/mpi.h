/* For the few parts that hand MPI's own objects to MPI-IO or HDF5. Only MPI builds have it. */
#ifndef TEAM_MPI_H
#define TEAM_MPI_H

#include "team/team.h"

#include <mpi.h>

/* 0, or -1 with "cannot DOING" and MPI's reason recorded. */
int mpi_check(int code, const char *doing);

/* From texts of the form KEY=VALUE. Without any it is MPI_INFO_NULL; else the caller frees it. */
int mpi_hints(const char *const *hints, size_t count, MPI_Info *info);

#endif

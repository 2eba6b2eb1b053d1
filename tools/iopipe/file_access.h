/* How HDF5 opens the workload's file: its driver and alignment. */
#ifndef IOPIPE_FILE_ACCESS_H
#define IOPIPE_FILE_ACCESS_H

#include "hdf5/h5.h"
#include "workload.h"

/* A file access property list, which the caller closes; negative with the failure recorded. */
hid_t file_access_list(const struct workload *workload, bool direct);

#endif

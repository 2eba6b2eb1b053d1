/* A file driver that makes the system calls of HDF5's default driver, and counts them. */
#ifndef DATASET_COUNTING_H
#define DATASET_COUNTING_H

#include "dataset/h5.h"

struct io_totals {
    uint64_t read_bytes, written_bytes;
    uint64_t read_calls, write_calls;
};

/* Zero it to start a measurement. */
struct io_counts {
    struct io_totals raw, metadata;
};

/* A file access list that uses the driver, or a negative id with the failure recorded. Files opened
 * with it add to `counts`, which may be NULL and must outlive them. HDF5 shares a file that is
 * already open, and so that file keeps the counts that it was first opened with. */
hid_t counting_access(struct io_counts *counts);

/* The same for a file that is open already. The name that HDF5 is given need not exist. */
hid_t descriptor_access(int fd);

#endif

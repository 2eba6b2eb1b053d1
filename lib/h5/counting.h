/* A file driver that makes the system calls of HDF5's default driver, and counts them. */
#ifndef H5_COUNTING_H
#define H5_COUNTING_H

#include "h5/h5.h"

struct moved {
    uint64_t read_bytes, written_bytes, read_calls, write_calls;
};

/* Over all files that use the driver. Zero it to start a measurement. */
extern struct counted {
    struct moved raw, metadata;
} counted;

/* A file access list that uses the driver, or a negative id with the failure recorded. */
hid_t counting_access(void);

#endif

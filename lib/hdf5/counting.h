/* A file driver that makes the system calls of HDF5's default driver, and counts them. */
#ifndef HDF5_COUNTING_H
#define HDF5_COUNTING_H

#include "base/buffer.h"
#include "hdf5/h5.h"

struct io_totals {
    uint64_t read_bytes, written_bytes;
    uint64_t read_calls, write_calls;
};

struct driver_read {
    bool is_raw;
    uint64_t address, bytes, ns;
};

/* Zero it to start a measurement. */
struct io_counts {
    struct io_totals raw, metadata;

    /* Unless NULL, it is told of each read. Only then are they timed. */
    void (*on_read)(void *context, const struct driver_read *read);
    void *context;
    bool skips_raw_reads; /* they are counted, but leave the buffer as it is */
};

/* An on_read whose context is a uint64_t. */
void driver_read_add_ns(void *sum, const struct driver_read *read);

/* A file access list that uses the driver, or a negative id with the failure recorded. Files opened
 * with it add to `counts`, which may be NULL and must outlive them. HDF5 shares a file that is
 * already open, and so that file keeps the counts that it was first opened with. */
hid_t counting_access(struct io_counts *counts);

/* The same for a file that is open already. The name that HDF5 is given need not exist, and HDF5
 * shares nothing between this and another opening of the file. With `counts`, it merges no reads of
 * metadata, so that each starts where a structure does. */
hid_t descriptor_access(int fd, struct io_counts *counts);

/* That of a file with this driver, which stays HDF5's; or -1. */
int counting_descriptor(hid_t file);

/* A read-only file with this driver can seem to go on past its end, with bytes that are in memory.
 * The first adds room for so many, and gives it with its offset; or NULL. HDF5 can read them while
 * the second has been called more often with true than with false. */
uint8_t *counting_extend(hid_t id, size_t bytes, uint64_t *offset);
int counting_show_extension(hid_t id, bool shows);

#endif

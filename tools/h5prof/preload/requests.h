/* Counting what HDF5 asks of a file driver, and telling whose it is. errno is kept. */
#ifndef H5PROF_PRELOAD_REQUESTS_H
#define H5PROF_PRELOAD_REQUESTS_H

#include "hdf5/driver_abi.h"
#include "preload/library.h"

struct request {
    const struct hdf5_library *library;
    uint64_t file_number;
    enum direction direction;
    bool raw;

    /* With an UNKNOWN size, the system calls within it are counted in its place. */
    uint64_t bytes;
    uint64_t address; /* or UNKNOWN */
    const void *buffer;

    /* private */
    struct request *outer; /* of a driver that lies on another, as the family driver does */
    bool passed_on;        /* to such a driver, whose request is then the one that counts */
    uint64_t tag;          /* for raw data: the address of the object that HDF5 is working on */
    uint64_t begun_ns;
};

void request_begin(struct request *request);

/* Gives back the driver's result. */
herr_t request_end(struct request *request, herr_t result);

/* Whether a system call that `caller` is about to make is to be counted. A signal handler may ask.
 * Plain read and write may be anyone's, such as MPI's on a socket. */
enum addressing { PLAIN, POSITIONED };

bool requests_count_system_call(enum addressing addressing, const void *caller);

/* After such a call, which began at that time. */
void requests_add_system_call(enum direction direction, uint64_t bytes, uint64_t begun_ns);

#endif

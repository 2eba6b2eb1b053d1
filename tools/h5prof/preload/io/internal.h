/* What the stage's files share. */
#ifndef H5PROF_PRELOAD_IO_INTERNAL_H
#define H5PROF_PRELOAD_IO_INTERNAL_H

#include "gauge/gauge.h"
#include "h5prof/preload/io/io.h"
#include "hdf5/driver_abi.h"
#include "preload/library.h"

/* --- Counting what HDF5 asks of a file driver, and telling whose it is. errno is kept. */

struct request {
    const struct hdf5_library *library;
    uint64_t file_number;
    enum direction direction;
    bool raw;

    /* With an UNKNOWN size, the system calls within it are counted in its place. */
    uint64_t bytes;
    uint64_t address; /* or UNKNOWN */
    uint64_t place;   /* the same for all ranks that ask for the same metadata */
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

/* --- Moves the clock ahead under a storage profile. The program itself is not slowed. errno is
 * kept. */

/* These need the ledger's lock to be free, and do nothing without a profile. */

/* Notes a request of a known size, unless its file is in memory. */
void storage_clock_request(const struct request *request);

/* Notes the one request that brought a file into memory. */
void storage_clock_whole_file(uint64_t bytes);

/* Moves the clock on for what this thread has noted since that moment, and gives the time since. */
uint64_t storage_clock_since(uint64_t begun_ns);

#endif

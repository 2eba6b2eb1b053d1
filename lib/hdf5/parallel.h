/* Parallel HDF5. In a serial build these fail. */
#ifndef HDF5_PARALLEL_H
#define HDF5_PARALLEL_H

#include "hdf5/h5.h"

/* Makes the list open one file for all ranks. Hints are KEY=VALUE. */
int h5_use_mpi(hid_t file_access, const char *const *hints, size_t count, bool collective_metadata);

/* A transfer list that asks for collective I/O, or a negative id. */
hid_t h5_collective_list(void);

/* What HDF5 made of that request. */
struct collective {
    uint64_t calls, granted;
    uint32_t causes; /* bits of H5D_mpio_no_collective_cause_t */
};

/* Adds the latest transfer with the list. */
int h5_note_collective(hid_t list, struct collective *collective);

/* Why some calls were not collective. */
const char *h5_collective_causes(uint32_t causes);

#endif

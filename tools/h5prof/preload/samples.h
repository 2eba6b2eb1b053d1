/* What a thread was doing each time that its timer found no thread in HDF5. */
#ifndef H5PROF_PRELOAD_SAMPLES_H
#define H5PROF_PRELOAD_SAMPLES_H

#include "packages.h"

#include <stdatomic.h>

extern atomic_bool samples_hdf5_is_busy;

/* Samples that are alike. */
struct sample {
    enum owner owner;
    char package[PACKAGE_NAME_BYTES];
    const char *place; /* PATH:LINE of the user's line in Python; or NULL */
    uint64_t cpu_ns;   /* that they stand for */

    /* Compiled code has no frames, so these may show another owner. Each may be 0. */
    uintptr_t address;
    uint64_t instruction; /* of the user's line */
};

struct samples {
    struct sample *items;
    size_t count;
    uint64_t import_wait_ns;                /* blocked between two samples of imports */
    uint64_t quiet_from_ns, quiet_until_ns; /* the longest time without one, by gauge_tic */
};

/* At load. Gives whether the program is Python, and then starts. */
bool samples_start_for_python(void);

/* For the calling thread. It needs the ledger's lock, and does little after the first time. */
void samples_start(void);

void samples_restart_after_fork(void);

/* Whether any wait to be taken. */
bool samples_are_waiting(void);

/* Those since the last time, until samples_release; or NULL while one is being added. */
struct samples *samples_hold(uint64_t now_ns);
void samples_release(void);

/* A wrapper that is compiled has no frame, but the instruction that calls it tells it from the rest
 * of its line. This notes the calling thread's, during a call of HDF5. */
void samples_note_instruction(void);
bool samples_instruction_calls_hdf5(uint64_t instruction);

#endif

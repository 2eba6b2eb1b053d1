/* Reading the calling thread's stack, as far as the program's own code. It must not be done with
 * the ledger's lock. */
#ifndef H5PROF_PRELOAD_STACK_H
#define H5PROF_PRELOAD_STACK_H

#include "access/interface.h"

#include <stdint.h>

struct stack {
    struct call_site site; /* without its place */
    const char *text;      /* as in struct ledger_site; in the current arena */
    uint64_t hash;         /* of those two */
    bool in_python;
    bool caller_is_shared; /* this is set even where nothing else could be */
};

/* `caller` is the return address of the call into HDF5. False if no place was found. */
bool stack_read(const void *caller, bool holds_hdf5s_lock, struct stack *stack);

#endif

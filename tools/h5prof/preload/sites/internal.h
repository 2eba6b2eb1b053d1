/* What the stage's files share. */
#ifndef H5PROF_PRELOAD_SITES_INTERNAL_H
#define H5PROF_PRELOAD_SITES_INTERNAL_H

#include "access/interface.h"
#include "h5prof/preload/sites/sites.h"

#include <stdint.h>

/* --- Reading the calling thread's stack, as far as the program's own code. It must not be done
 * with the ledger's lock. */

struct stack {
    struct call_site site; /* without its place */
    const char *text;      /* as in struct ledger_site; in the current arena */
    uint64_t hash;         /* of those two */
    bool in_python;
    bool caller_is_shared; /* this is set even where nothing else could be */
};

/* `caller` is the return address of the call into HDF5. False if no place was found. */
bool stack_read(const void *caller, bool holds_hdf5s_lock, struct stack *stack);

/* --- The stack of a Python program, read through the functions of CPython 3.9 and later, which
 * are looked up in the process. */

/* Whether this thread is one of a running interpreter's. */
bool python_runs_thread(void);

/* Whether it is, and has the interpreter's lock. */
bool python_holds_lock(void);

/* Whether it is, and could take that lock without waiting for itself. */
bool python_can_take_lock(void);

/* For either, which takes the lock meanwhile. Gives PATH:LINE of the nearest frame outside
 * installed packages, with its callers, in the current arena; or "". The packages on the way go
 * into the site. It is the innermost frame where a wrapper is compiled. */
const char *python_read_place(struct call_site *site, bool *is_innermost);

#endif

/* The stack of a Python program, read through the functions of CPython 3.9 and later, which
 * are looked up in the process. */
#ifndef H5PROF_PRELOAD_PYTHON_STACK_H
#define H5PROF_PRELOAD_PYTHON_STACK_H

#include "access/interface.h"

/* Whether this thread is one of a running interpreter's. */
bool python_runs_thread(void);

/* Whether it is, and has the interpreter's lock. */
bool python_holds_lock(void);

/* Whether it is, and could take that lock without waiting for itself. */
bool python_can_take_lock(void);

/* For either, which takes the lock meanwhile. Gives PATH:LINE of the nearest frame outside
 * installed packages, in the current arena; or "". The packages on the way go into the site. It is
 * the innermost frame where a wrapper is compiled. */
const char *python_read_place(struct call_site *site, bool *is_innermost);

#endif

/* Tasks that call HDF5, on several cores. It serves one thread at a time, so that takes processes.
 */
#ifndef APP_FORKED_H
#define APP_FORKED_H

#include <stddef.h>

/* Runs numbered tasks in so many copies of this process, and gives each one's result: a positive
 * number, or 0 if it failed or was not run. That is all that comes of them, so a task may only
 * read, and the caller does those with a 0 itself. `waiting` is told now and then how many have
 * begun. The caller frees the results, which are NULL after a failure. */
double *forked_run(size_t tasks, unsigned processes, double (*run)(void *context, size_t task),
                   void (*waiting)(void *context, size_t begun), void *context);

#endif

/* The stage that runs the user's command with the profiler preloaded, and leaves a folder of
 * ledgers. */
#ifndef H5PROF_RUN_H
#define H5PROF_RUN_H

#include "base/messages.h"
#include "h5prof/options.h"

/* --- Running the user's command with the profiler preloaded. */

struct command_run {
    const char *folder; /* where its processes leave their ledgers; it lasts until we exit */
    bool reports;       /* false on ranks other than 0 of an MPI job */
    int status;         /* as tool_main takes it: an exit status, or KILLED_BY a signal */
    double elapsed_s;
};

/* Returns once the command has ended; on rank 0 of an MPI job, that of every rank. If it cannot be
 * started, that is a failure, and the status is the one that a shell would give. */
int command_run(const struct h5prof_options *options, struct command_run *run,
                struct messages *messages);

#endif

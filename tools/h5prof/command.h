/* Running the user's command with the profiler preloaded. */
#ifndef H5PROF_COMMAND_H
#define H5PROF_COMMAND_H

#include "app/options.h"
#include "report/report.h"

struct request {
    const char *trace, *timeline;
    int64_t cache_bytes, slots; /* -1 unless given */
    double w0;
    const struct options *shared;
};

struct command_run {
    const char *folder; /* where its processes leave their ledgers */
    bool reports;       /* false on ranks other than 0 of an MPI job */
    int status;         /* as tool_main takes it: an exit status, or KILLED_BY a signal */
    double elapsed_s;
};

/* Returns once the command, and under MPI that of every rank, has ended. */
int command_run(const struct request *request, struct command_run *run, json_t *report);

#endif

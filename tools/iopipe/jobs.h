/* The jobs that a workload asks for: one for each row of the device test. */
#ifndef IOPIPE_JOBS_H
#define IOPIPE_JOBS_H

#include "engine.h"

struct jobs {
    struct job *items; /* in the current arena */
    size_t count;
};

/* Lists those of one operation and request size, in the order of engines.def and then of --depth.
 * They have no path yet. */
int jobs_list(const struct workload *workload, bool writing, uint64_t request_bytes,
              struct jobs *jobs);

/* Under --file, sets job->listed, in the current arena. */
int job_list_requests(struct job *job);

/* Refuses a workload whose jobs need more disk or memory than there is, or a missing filter. */
int jobs_check_resources(const struct workload *workload);

/* That of its row, such as "in raw". It is in the current arena. */
const char *job_name(const struct job *job);

bool job_has_file(const struct job *job);

/* Why its engine cannot run it, or NULL. */
const char *job_obstacle(const struct job *job);

#endif

/* Writing the timeline: each call as an event in Chrome's trace format. A failed write shows in
 * ferror(out). */
#ifndef H5PROF_TIMELINE_H
#define H5PROF_TIMELINE_H

#include "access/record.h"
#include "profile.h"

struct timeline {
    FILE *out;
    const struct profile *profile;
    uint64_t events; /* so far */
};

void timeline_put_start(const struct timeline *timeline);

/* Before the process's calls. */
void timeline_put_process(struct timeline *timeline, const struct process *process);

/* From a RECORD_CALL of that process: its dataset field, and those after it. */
void timeline_put_call(struct timeline *timeline, const struct process *process, uint64_t dataset,
                       struct cursor *fields);

void timeline_put_end(const struct timeline *timeline);

#endif

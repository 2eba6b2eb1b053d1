/* What the stage's files share. */
#ifndef H5PROF_EXPORT_INTERNAL_H
#define H5PROF_EXPORT_INTERNAL_H

#include "h5prof/export/export.h"

/* --- Which of the chunks that the program read are not in its files. Asking in the program would
 * have flushed its cache, so the files are asked afterwards, and only about datasets that it did
 * not change. */

/* Reads the trace at that path, as far as it is written, and appends those chunks to it by `out`.
 */
int holes_append(const struct profile *profile, const char *trace_path, FILE *out);

/* --- A process that is forked starts with its parent's chunk caches. A trace says so by naming the
 * parent's records that filled each one: those from its open of the dataset to the fork. */

/* Some of one dataset's records in the trace, counted from 0. */
struct record_run {
    uint64_t first, count;
};

/* A zeroed one is empty. It lies in the arena that was current when it was listed. */
struct inheritances {
    struct inheritance *items;
    size_t count;
    size_t next; /* the first whose fork has not been passed */
};

int inheritances_list(struct inheritances *list, const struct profile *profile);

/* Call it for the processes in order, after each of their records. `sessions`
 * has, for each dataset, its records so far since it was last opened. */
void inheritances_pass(struct inheritances *list, size_t process, uint64_t records,
                       const struct record_run *sessions);

/* Empty if the parent's records are not known. */
struct record_run inheritances_find(const struct inheritances *list, const struct process *child,
                                    uint32_t dataset);

/* --- Writing the timeline: each call as an event in Chrome's trace format. A failed write shows in
 * ferror(out). */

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

/* What the stage's files share. */
#ifndef H5PROF_MERGE_INTERNAL_H
#define H5PROF_MERGE_INTERNAL_H

#include "access/record.h"
#include "h5prof/merge/merge.h"

/* --- Reading a ledger's file. A process that outlives the command may still be writing it, so each
 * reading is of a copy. */

/* Disk space is given back in steps of this. */
#define RELEASED_SPILL_BYTES (64 * KIB)

/* Each takes in those before it. */
enum ledger_part { LEDGER_TOTALS, LEDGER_BUFFER, LEDGER_ITEMS };

/* A copy that the caller frees, or NULL. What the file lacks, or was not asked for, is zero. */
struct ledger *ledger_load(const char *path, enum ledger_part last_part);

/* NULL unless so many bytes of the item are in the copy. */
const void *ledger_whole_item(const struct ledger *ledger, ledger_link link, size_t bytes);

/* They point into the ledger. */
struct profiled_file ledger_file_names(const struct ledger_file *file);

/* The entry after `entry`, or the first for NULL; NULL when no whole one is left. */
const struct ledger_entry *ledger_next_entry(const struct ledger *ledger,
                                             const struct ledger_entry *entry);

/* The dataset's texts and site are the ledger's, and it keeps no details yet. What those point to
 * goes into the current arena. */
int ledger_read_entry(const struct ledger *ledger, const struct ledger_entry *entry,
                      struct profiled_dataset *profiled, struct dataset_details *details);

typedef void (*record_visitor)(void *context, struct cursor body);

/* Visits the records in order. This can be done only once: the spill file's space is given back as
 * it goes, so that a disk which the records filled has room for the trace. */
int ledger_take_records(const char *path, record_visitor visit, void *context);

/* --- Dividing a run's elapsed time among the buckets of its processes. */

/* Takes in a process's buckets as it recorded them. Its sites, files and entries must be in the
 * profile, and be the last that were added. */
int process_buckets_add(struct profile *profile, struct process *process,
                        const struct ledger *ledger);

/* One of no time is left out. */
int profile_add_outside(struct profile *profile, struct outside_bucket outside);

static inline double seconds_of(uint64_t ns)
{
    return (double)ns / NS_PER_S;
}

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

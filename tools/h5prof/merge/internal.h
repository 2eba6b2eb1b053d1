/* What the stage's files share. */
#ifndef H5PROF_MERGE_INTERNAL_H
#define H5PROF_MERGE_INTERNAL_H

#include "h5prof/merge/merge.h"

/* --- Reading a ledger's file. A process that outlives the command may still be writing it, so each
 * reading is of a copy. */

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

/* The dataset's texts are the ledger's, and it keeps no details or slow_usage yet. What the details
 * point to goes into the current arena. */
int ledger_read_entry(const struct ledger *ledger, const struct ledger_entry *entry,
                      struct profiled_dataset *profiled, struct dataset_details *details);

/* --- The buckets of each process, before the elapsed time is divided among them. */

/* Takes in a process's buckets as it recorded them. Its sites, files and entries must be in the
 * profile, and be the last that were added. */
int process_buckets_add(struct profile *profile, struct process *process,
                        const struct ledger *ledger);

/* One that is only an error of rounding is left out. */
int profile_add_outside(struct profile *profile, struct outside_bucket outside);

static inline double seconds_of(uint64_t ns)
{
    return (double)ns / NS_PER_S;
}

#endif

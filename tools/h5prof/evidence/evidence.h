/* From a merged profile to its diagnosis. This stage sorts the datasets and files into subjects,
 * and measures what the cures need to know of them: it runs the model on the recorded accesses, and
 * looks into the program's files. It judges nothing; lib/advice does. */
#ifndef H5PROF_EVIDENCE_EVIDENCE_H
#define H5PROF_EVIDENCE_EVIDENCE_H

#include "advice/diagnosis/diagnosis.h"
#include "base/name_groups.h"
#include "h5prof/merge/merge.h"
#include "h5prof/run/run.h"

/* --- The profile's datasets in groups that are alike in name, type and filters. */

struct dataset_group {
    size_t number;     /* that its datasets have as their `group` */
    size_t leader;     /* the index of the profile's dataset in it that took longest */
    uint64_t members;  /* counted as in dataset_totals.h */
    const char *label; /* NULL if it has only one */

    /* Summed. */
    struct usage usage;
    bool unwatched; /* some member's I/O */
};

/* A zeroed one is empty. It points into the profile. */
struct dataset_groups {
    struct dataset_group *items; /* by number */
    struct dataset_group **by_time;
    size_t count;
    struct name_groups names; /* with the same numbers */

    struct named_object *objects; /* private */
};

/* Also sets the fields that each of the profile's datasets has for this. */
int dataset_groups_make(struct dataset_groups *groups, struct profile *profile,
                        const struct dataset_totals *totals);

void dataset_groups_free(struct dataset_groups *groups);

/* --- All that h5prof learns from one run of the command. */

/* A zeroed one is empty. */
struct h5prof_results {
    struct command_run run;
    struct profile profile;
    struct dataset_totals datasets;
    struct dataset_groups groups;
    double whole_s;   /* that shares are of: processes side by side have more than the run */
    double program_s; /* outside HDF5, summed over the threads that call it */
    struct storage_time storage; /* under a storage profile, which all times are then for */
    struct findings findings;
    struct verdict verdict;
    struct messages messages;
};

/* After the run: fills in the rest from its ledgers, and writes the trace and the timeline. */
int results_gather(struct h5prof_results *results, const struct h5prof_options *options);

void results_free(struct h5prof_results *results);

#endif

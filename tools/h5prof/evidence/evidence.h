/* From a merged profile to its diagnosis. This stage sorts the datasets and files into subjects,
 * and measures what the cures need to know of them: it runs the model on the recorded accesses, and
 * looks into the program's files. It judges nothing; lib/advice does. */
#ifndef H5PROF_EVIDENCE_EVIDENCE_H
#define H5PROF_EVIDENCE_EVIDENCE_H

#include "advice/diagnosis/diagnosis.h"
#include "base/name_groups.h"
#include "h5prof/merge/merge.h"

/* --- The profile's datasets in groups that are alike in name, type and filters. */

struct dataset_group {
    size_t number;     /* that its datasets have as their `group` */
    size_t leader;     /* the index of the profile's dataset in it that took longest */
    uint64_t members;  /* counted as in dataset_totals.h */
    const char *label; /* NULL if it has only one */

    /* Summed. */
    struct usage usage;
    struct site_vote site;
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

/* --- The diagnosis. */

struct profiled_run {
    const struct profile *profile; /* whose time has been divided */
    const struct dataset_groups *groups;
    const char *trace_path; /* of the same profile */
    double elapsed_s;
    struct storage_profile storage;
    char *const *command;
    uint64_t seed;
};

/* The verdict's text is in the current arena. */
int diagnose_run(const struct profiled_run *run, struct findings *findings, struct verdict *verdict,
                 struct messages *messages);

#endif

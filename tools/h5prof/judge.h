/* What the files that gather evidence for findings share. */
#ifndef H5PROF_JUDGE_H
#define H5PROF_JUDGE_H

#include "access/trace.h"
#include "advice/findings.h"
#include "dataset_groups.h"

struct judge {
    const struct profile *profile;
    const struct dataset_groups *groups;
    const struct run *run;
    struct findings *findings;
    struct costs costs;
    uint64_t seed;
    char *const *command;       /* that was profiled */
    struct cache largest_cache; /* the most bytes, and the most slots, that any dataset had */

    struct map traced; /* the set of the datasets that the trace is opened for */
    struct trace trace;
};

/* What any evidence about one of the profile's datasets has. */
struct evidence judge_evidence(const struct judge *judge, const struct profiled_dataset *profiled,
                               const struct dataset *dataset);

/* Whether so much time in HDF5, and so much between its calls, could make a finding of note. */
bool judge_time_matters(const struct judge *judge, uint64_t hdf5_ns, uint64_t program_ns);

/* Whether some dataset in that file has been found to be flushed too often. */
bool judge_blames_flushes(const struct judge *judge, const char *file);

/* Whether one so far says that this site, which may be NULL, makes too many calls. */
bool judge_blames_loop_at(const struct judge *judge, const char *place);

/* Adds the rewrite of a dataset that another one's finding stands for. `is_for_group` is whether
 * that holds for every dataset with such a name, so that a command may give a glob. */
int judge_plan_alike(struct judge *judge, const struct profiled_dataset *profiled,
                     const struct plan *plan, bool is_for_group);

#endif

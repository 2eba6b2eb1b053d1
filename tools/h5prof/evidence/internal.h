#ifndef H5PROF_EVIDENCE_INTERNAL_H
#define H5PROF_EVIDENCE_INTERNAL_H

#include "dataset/virtual.h"
#include "h5prof/evidence/evidence.h"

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

/* The evidence, while it is gathered. All but its subjects and the trace is in the arena. */
struct gathering {
    const struct profiled_run *run;
    const struct profile *profile;
    struct arena *arena;

    struct evidence evidence;
    size_t subject_capacity;
    size_t *leaders; /* for each subject, its costliest dataset or file in the profile */
    size_t leader_capacity;
    uint32_t *subject_of_dataset, *subject_of_file;

    struct trace trace; /* of those that are looked at closely */
};

/* --- subjects.c */

/* Makes the subjects, and runs the model for the costliest datasets. */
int subjects_make(struct gathering *gathering, struct messages *messages);

/* What a fix must know of the program, but for its site. */
struct program program_of(const struct gathering *gathering,
                          const struct profiled_dataset *profiled);

/* --- buckets.c: sums the profile's buckets by subject, and links the evidence. */

int buckets_add(struct gathering *gathering);

/* --- dataset_facts.c and file_trials.c. These spend time only where the gate could be passed. */

int dataset_facts_add(struct gathering *gathering);
int file_trials_run(struct gathering *gathering);

/* --- modelling.c */

/* Whether the model could tell something of it. */
bool is_worth_modelling(const struct profiled_dataset *profiled);

/* Sets the subject's what_if or if_chunked, where the model applies and the counts bear it out. */
int model_subject(struct gathering *gathering, size_t dataset, struct subject *subject);

/* Sets its what_if, unless the driver's counts belie the model. */
int model_workload(struct gathering *gathering, const struct profiled_dataset *profiled,
                   const struct model_workload *workload, struct recording *recording,
                   struct what_if **what_if);

/* --- virtual_sources.c: the same for a virtual dataset, by its sources. */

int model_sources(struct gathering *gathering, const struct profiled_dataset *profiled,
                  struct recording *recording, struct subject *subject);

/* --- The accesses to a virtual dataset, as one of its sources gets them. */

struct mapped_source {
    struct source source;

    /* private */
    struct source *whole;
    struct axis here[MAX_RANK]; /* the source's part of the virtual dataset */
    unsigned here_of[MAX_RANK]; /* for each of the source's axes, its own there; or MAX_RANK */
    uint64_t start[MAX_RANK];   /* of that part in the source */
    struct shape lengths;
    struct access access;
};

/* Whether a box of the virtual dataset has elements from that source. */
bool mapping_meets(const struct virtual_mapping *mapping, const struct shape *virtual_shape,
                   const uint64_t *start, const struct shape *extent);

/* A selection counts as the box around it. Gives 1; 0 if the mapping reshapes the data, or no
 * access meets it; or -1. */
int mapped_source_open(struct mapped_source *mapped, struct source *whole,
                       const struct virtual_mapping *mapping, const struct shape *virtual_shape,
                       const struct shape *source_shape);

/* --- codec_trial.c: times a dataset's filters against quicker ones, on a sample of its own data.
 */

/* `best` is left empty if none stores little more, or the data cannot be read any more. */
int codec_trial_run(const struct subject *subject, struct codec_trial *best);

/* --- Telling whether the program reads the same data from each of several files. */

/* Gives 1 if each member was read whole, and all are equal in every element and attribute, without
 * being all one value; 0 if not; or -1. */
int group_is_copies(const struct profile *profile, const struct dataset_groups *groups,
                    const struct dataset_group *group);

/* --- What a dataset's attributes mean for the values that its readers get. */

/* Gives 1 if netCDF4-python would scale, round or mask its values in a way that writing them back
 * does not undo; 0 if not; or -1. */
int attributes_recode_values(hid_t dataset);

/* The names of its axes, as struct program has them; NULL if it has none, or after a failure. */
const char *attributes_axes(hid_t id, const struct dataset *dataset);

/* The same for the columns of pandas' table. */
const char *attributes_columns(hid_t id, const struct dataset *table);

/* The convention that a dataset, or a group above it, shows that its file follows; or NULL. */
const char *attributes_convention(hid_t file, const char *name);

/* Of the names of them all, and the values of those that are numbers or text. */
int attributes_hash(hid_t dataset, uint64_t *hash);

/* --- space_trials.c */

int space_trials_run(struct gathering *gathering);

#endif

/* The ledgers of all the command's processes, merged. */
#ifndef H5PROF_PROFILE_H
#define H5PROF_PROFILE_H

#include "access/trace.h"
#include "access/trace_write.h"
#include "command.h"
#include "ledger.h"

struct process {
    const char *path; /* of its ledger */
    uint64_t first_ns;
    size_t first_dataset; /* where its datasets' numbers start in profile.numbers */
};

struct profile {
    struct process *processes; /* in the order of their first calls */
    size_t process_count, process_capacity;
    /* One for each dataset and cache, summed over the processes. */
    struct dataset_tally *datasets;
    size_t dataset_count, dataset_capacity;
    size_t *numbers; /* of each process's datasets among those */
    size_t number_count, number_capacity;
    bool stopped; /* some process could not record to the end */
};

/* Reads the ledgers, and adds the functions, processes, ranks and totals to the report. */
int profile_read(struct profile *profile, const struct command_run *run, bool traced,
                 json_t *report);
void profile_free(struct profile *profile);
/* A process's ledger, without its datasets unless `whole`. The caller frees it. NULL on failure. */
struct ledger *ledger_load(const char *path, bool whole);
/* Adds "datasets", with a row for each file and name. */
void datasets_report(const struct profile *profile, json_t *report);
void dataset_of_tally(const struct dataset_tally *tally, struct dataset *dataset);
void dataset_tally_merge(struct dataset_tally *into, const struct dataset_tally *from);

/* Writes what the processes recorded as one trace, and as a timeline unless that is NULL. A full
 * disk costs only a warning. */
int records_export(const struct profile *profile, const char *trace, const char *timeline,
                   json_t *report);
/* Reads the trace as `written` so far, and appends the chunks that were read but are not in the
 * files. */
int holes_append(const struct profile *profile, const char *written, FILE *out);
int findings_add(const struct profile *profile, const char *trace, uint64_t seed, json_t *report);

#endif

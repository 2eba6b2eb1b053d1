/* All that h5prof learns from one run of the command. */
#ifndef H5PROF_RESULTS_H
#define H5PROF_RESULTS_H

#include "h5prof/evidence/evidence.h"
#include "h5prof/run/run.h"
#include "run_time.h"

/* A zeroed one is empty. */
struct h5prof_results {
    struct command_run run;
    struct profile profile;
    struct dataset_totals datasets;
    struct dataset_groups groups;
    struct run_time time;
    struct storage_time storage; /* under a storage profile, which all times are then for */
    struct findings findings;
    struct verdict verdict;
    struct messages messages;
};

/* After the run: fills in the rest from its ledgers, and writes the trace and the timeline. */
int results_gather(struct h5prof_results *results, const struct h5prof_options *options);

void results_free(struct h5prof_results *results);

#endif

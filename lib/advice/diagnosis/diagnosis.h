/* The diagnosis: a pure function of the evidence and the table of costs. Every cure is put to every
 * subject; one chooser takes the largest saving, subtracts it and repeats; the gate says what is
 * worth telling; what is left may be a finding too; and the words come last. */
#ifndef ADVICE_DIAGNOSIS_DIAGNOSIS_H
#define ADVICE_DIAGNOSIS_DIAGNOSIS_H

#include "advice/cures/cures.h"

/* What limits a run, and what to do first. */
struct verdict {
    const char *limit; /* "disk", "codec", "metadata" or "code" */
    const char *text;
};

/* It lies in the arena that was current. */
struct diagnosis {
    struct verdict verdict;

    /* What the findings' fixes do to each subject, for those who know its other members. */
    const struct proposal **carried_out;
    size_t carried_out_count;
};

/* Adds the findings, those that save most first. The evidence must have been linked. */
int diagnose(const struct evidence *evidence, struct findings *findings,
             struct diagnosis *diagnosis);

/* The same for a workload that was only modelled. */
int diagnose_model(const struct dataset *dataset, const struct program *program,
                   const struct what_if *what_if, struct findings *findings);

#endif

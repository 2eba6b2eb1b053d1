/* Findings: what is wrong, the evidence in figures, and what to change. */
#ifndef ADVICE_FINDINGS_H
#define ADVICE_FINDINGS_H

#include "advice/evidence.h"
#include "advice/rewrites.h"

/* What would save less of a run is minor. */
#define LEAST_SAVED_SHARE 0.05

struct finding {
    /* findings_judge sets these from the evidence, and a rule may change all but the first. */
    const char *code;
    const char *file;    /* NULL for a made-up dataset */
    const char *dataset; /* NULL for that too, and for a finding about the whole file */
    const char *site;    /* NULL unless the program was profiled */
    struct alike alike;

    /* A rule sets the message, and a plan or a fix or both. */
    const char *message;
    struct plan plan;
    const char *fix;       /* a line for each thing to paste; the plan's lines go before it */
    uint64_t saving_bytes; /* in the file; UNKNOWN unless the rule says */
    double saving_s;       /* of elapsed time; NaN unless the rule says */
    double boost_saving_s; /* for the whole run, if the fix offers h5boost; otherwise NaN */
    bool is_about_memory;  /* or about size: it matters whatever time it saves */
    bool is_warning;       /* an audit's, of what will be slow; nothing is wasted */

    size_t rewrite; /* the one whose command goes before its fix, or NO_REWRITE */

    /* findings_rank sets these. It also makes `alike` and `saving_s` those of the whole group. */
    uint64_t group_saving_bytes;
    bool is_minor;
};

/* A zeroed one is empty. It owns its findings' texts. */
struct findings {
    struct finding *items;
    size_t count;
    struct rewrites rewrites; /* that their plans call for */
    double modelled_s;        /* what all the workloads that were diagnosed take, by the model */

    /* private */
    size_t capacity;
    struct arena arena;
};

/* Puts the evidence to every rule that can use it, and adds what they find. */
int findings_judge(struct findings *findings, const struct evidence *evidence);

/* Once all are found, in a run that took so long, or NaN: groups those that have one code and are
 * for alike datasets, gives each its h5rewrite command, and puts first the group that saves most.
 * Unknown savings come last, and ties stay in the order in which they were found. */
int findings_rank(struct findings *findings, double run_s);

/* Adds h5boost to the fix of one of them, as another way. */
int findings_offer_boost(struct findings *findings, size_t which, const struct boost_gain *gain);

void findings_free(struct findings *findings);

#endif

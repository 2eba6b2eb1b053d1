/* Findings: what is wrong, the evidence in figures, and what to change. */
#ifndef ADVICE_FINDINGS_H
#define ADVICE_FINDINGS_H

#include "advice/evidence.h"

struct finding {
    /* findings_judge sets these. */
    const char *code;
    const char *file;    /* NULL for a made-up dataset */
    const char *dataset; /* NULL for that too, and for a finding about the whole file */

    /* A rule sets the message, and a plan or a fix or both. */
    const char *message;
    struct plan plan;
    const char *fix;       /* a line for each thing to paste; the plan's lines go before it */
    uint64_t saving_bytes; /* in the file; UNKNOWN unless the rule says */
};

/* A zeroed one is empty. It owns its findings' texts. */
struct findings {
    struct finding *items;
    size_t count;

    /* private */
    size_t capacity;
    struct arena arena;
};

/* Puts the evidence to every rule that can use it, and adds what they find. */
int findings_judge(struct findings *findings, const struct evidence *evidence);

/* Largest saving first, unknown ones last, and otherwise in the order in which they were found. */
int findings_sort_by_saving(struct findings *findings);

void findings_free(struct findings *findings);

#endif

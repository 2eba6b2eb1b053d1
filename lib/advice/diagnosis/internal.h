/* What the steps of a diagnosis hand to each other. It all lies in the current arena. */
#ifndef ADVICE_DIAGNOSIS_INTERNAL_H
#define ADVICE_DIAGNOSIS_INTERNAL_H

#include "advice/diagnosis/diagnosis.h"

/* One cure's proposals that would share a finding. */
struct candidate {
    const struct cure *cure;
    uint64_t key;
    struct proposal **proposals;
    size_t count;

    /* What it saves: alone, until the chooser takes it. NULL if it is worth nothing then. */
    struct choice *choice;
    bool is_about_memory;

    /* Either is set once the chooser is done with it. */
    bool is_taken;
    const struct candidate *replaced_by; /* which took most of its saving */
};

struct candidates {
    struct candidate *items; /* in the order of the table of cures */
    size_t count;

    /* For each bucket: what they leave, but none of what one that passes the gate has claimed. */
    double (*unclaimed_s)[COST_KINDS];
};

int choose_cures(const struct evidence *evidence, struct candidates *candidates);

/* The time in HDF5 and its wrappers that has no cure, and is beyond what its bytes cost. */
struct unexplained {
    double seconds;
    double by_kind[COST_KINDS];
    const struct bucket *largest; /* NULL if there is none */
};

struct unexplained unexplained_of(const struct evidence *evidence,
                                  const struct candidates *candidates);

/* Whether that is a finding. */
bool unexplained_is_large(const struct evidence *evidence, const struct unexplained *rest);
int add_unexplained(const struct evidence *evidence, const struct unexplained *rest,
                    struct findings *findings);

/* `findings` are in their order. */
struct verdict verdict_of(const struct evidence *evidence, const struct findings *findings,
                          const struct unexplained *rest);

/* The package that has the bucket's COST_WRAPPER, or words that stand for it. */
const char *wrapper_name(const struct evidence *evidence, const struct bucket *bucket);

/* The findings that save space, for the large files that the program wrote. */
int add_compressible(const struct evidence *evidence, struct findings *findings);

#endif

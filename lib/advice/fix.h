/* What to paste, a line for each language. The text is in the current arena. */
#ifndef ADVICE_FIX_H
#define ADVICE_FIX_H

#include "advice/plan.h"
#include "dataset/dataset.h"

/* What a fix has to know of the program that it is for. */
struct program {
    bool writes;
    bool creates;  /* it makes the dataset itself, so there is no file to rewrite */
    bool profiled; /* h5prof has run it, and can run it again */
};

/* The lines that carry a plan out. For a plan that repacks, only the dataset's file counts. */
const char *fix_for_plan(const struct plan *plan, const struct dataset *dataset,
                         const struct program *program);

#endif

/* What limits a run, and how much can be gained. */
#ifndef H5PROF_VERDICT_H
#define H5PROF_VERDICT_H

#include "results.h"

struct verdict {
    const char *limit; /* one of the LIMIT_ words of the document; NULL if it is not known */
    const char *text;  /* a sentence, in the current arena */
};

struct verdict verdict_of(const struct h5prof_results *results);

#endif

/* What each kind of result says, in words. */
#ifndef REPORTER_ANSWERS_H
#define REPORTER_ANSWERS_H

#include "report/document/document.h"

/* The question that the result answers, as a heading. */
const char *answers_heading(const json_t *report);

/* Writes the answers as items of an HTML list, a sentence or two to each. */
void answers_write(const json_t *report, FILE *out);

/* A sentence for the summary of a profile, in the current arena. */
const char *answers_share_in_hdf5(const json_t *summary);

#endif

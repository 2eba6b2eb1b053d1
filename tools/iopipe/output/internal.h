/* What the files of this stage share. */
#ifndef IOPIPE_OUTPUT_INTERNAL_H
#define IOPIPE_OUTPUT_INTERNAL_H

#include "iopipe/output/output.h"

/* --- Says which test a report holds, above its table and its plots. */

bool is_classic_report(const json_t *report);

/* The settings in a phrase that is safe for a terminal. It is in the current arena. */
const char *caption_of(const json_t *report);

#endif

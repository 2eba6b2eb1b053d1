/* Says which test a report holds, above its table and its plots. */
#ifndef IOPIPE_CAPTION_H
#define IOPIPE_CAPTION_H

#include "report/document/document.h"

bool is_classic_report(const json_t *report);

/* The settings in a phrase that is safe for a terminal. It is in the current arena. */
const char *caption_of(const json_t *report);

#endif

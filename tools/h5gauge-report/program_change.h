/* The verdict on a fix: one profile of a program set against an earlier one. */
#ifndef REPORTER_PROGRAM_CHANGE_H
#define REPORTER_PROGRAM_CHANGE_H

#include "report/document/document.h"

/* Adds the comparison to `after` where there can be one, and writes what it shows. */
void program_change_write(json_t *after, const json_t *before, FILE *out);

#endif

/* The page about one program. */
#ifndef REPORTER_PROGRAM_PAGE_H
#define REPORTER_PROGRAM_PAGE_H

#include "program_results.h"

/* `runs` are one, or those before and after a change. */
void program_page_write(const struct program_results *runs, size_t run_count, FILE *out);

#endif

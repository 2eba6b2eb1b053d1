/* The HTML page, made from one set of saved results or two. */
#ifndef REPORTER_PAGE_H
#define REPORTER_PAGE_H

#include "result_set.h"

#define MAX_SETS 2

/* `dir` is for scratch files. The second set's reports get a comparison with the first's. */
int page_write(const struct result_set *sets, size_t set_count, const char *dir, FILE *out);

#endif

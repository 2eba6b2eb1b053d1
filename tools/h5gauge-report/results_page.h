/* The page for any saved results, such as the suite's: one set of them, or two side by side. */
#ifndef REPORTER_RESULTS_PAGE_H
#define REPORTER_RESULTS_PAGE_H

#include "result_set.h"

/* `dir` is for scratch files. The second set's reports get a comparison with the first's. */
int results_page_write(const struct result_set *sets, size_t set_count, const char *dir, FILE *out);

#endif

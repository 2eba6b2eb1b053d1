/* One self-contained HTML page, from saved results alone. Users' text stays text, and secrets are
 * left out. */
#ifndef REPORTER_PAGE_H
#define REPORTER_PAGE_H

#include "h5gauge-report/results/results.h"

/* --- The page about one program. */

/* `runs` are one, or those before and after a change. */
void program_page_write(const struct program_results *runs, size_t run_count, FILE *out);

/* --- The page for any saved results, such as the suite's: one set of them, or two side by side. */

/* `dir` is for scratch files. The second set's reports get a comparison with the first's. */
int results_page_write(const struct result_set *sets, size_t set_count, const char *dir, FILE *out);

/* Whether the file is a page that one of our versions wrote. */
bool frame_is_in_file(const char *path);

#endif

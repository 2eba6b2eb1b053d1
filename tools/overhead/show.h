/* overhead's results as text and as plots. */
#ifndef OVERHEAD_SHOW_H
#define OVERHEAD_SHOW_H

#include "report/plot.h"

/* Where a file's bytes go: fields of its totals, and their names. The last is named by the field
 * "remainder".
 */
#define FILE_PARTS 5

extern const struct file_part {
    enum key key;
    const char *title;
} file_parts[FILE_PARTS];

const char *experiment_phrase(const json_t *report);
void overhead_print(const json_t *report, const enum key *fields, FILE *out);
void overhead_plot(const json_t *report, struct plot *plot);

#endif

/* The HTML page, made from one set of saved results or two. */
#ifndef REPORTER_PAGE_H
#define REPORTER_PAGE_H

#include "report/report.h"

#define MAX_SETS 2

struct set {
    const char *title;
    json_t *results; /* by name; each report has its own file under "path" */
};

/* `dir` is for scratch files. */
int page_write(const struct set *sets, size_t count, const char *dir, FILE *out);

/* What a result is about, and what it says, a sentence or two to each item. The caller owns the
 * array. */
const char *answers_heading(const json_t *report);
json_t *answers_of(const json_t *report);

/* Writes users' text so that it stays text. html_element puts it inside a tag. */
void html_text(const char *text, FILE *out);
void html_element(const char *tag, const char *text, FILE *out);
/* Embeds each SVG file in a folder as an image. */
int html_plots(const char *folder, FILE *out);
void html_table(const json_t *rows, const enum key *fields, FILE *out);
void html_pairs(const json_t *object, FILE *out);

/* The names in a folder that end in `suffix`, in order, as an array that the caller owns; or NULL.
 */
json_t *folder_names(const char *folder, const char *suffix);

#endif

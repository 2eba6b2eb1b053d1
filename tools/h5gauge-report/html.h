/* Pieces of HTML in which users' text stays text, and URLs lose their secrets. */
#ifndef REPORTER_HTML_H
#define REPORTER_HTML_H

#include "report/document/document.h"

/* Text within a tag, which may have attributes, as in `li class="warning"`. */
void html_element(const char *tag, const char *text, FILE *out);

/* What lies between these two is hidden until the reader opens it. */
void html_fold(const char *summary, FILE *out);
void html_end_fold(FILE *out);

/* The first rows, with those of `fields` that are not empty. */
void html_table(const json_t *rows, const enum key *fields, FILE *out);

/* The keys of an object and their values, as a description list. */
void html_pairs(json_t *object, FILE *out);

/* Embeds each SVG file in a folder as an image. */
int html_plots(const char *folder, FILE *out);

#endif

/* What every page begins and ends with. */
#ifndef REPORTER_FRAME_H
#define REPORTER_FRAME_H

#include <stdbool.h>
#include <stdio.h>

/* The head, with the style sheet, up to the start of the body. */
void frame_begin(const char *title, FILE *out);
void frame_end(FILE *out);

/* Whether the file is a page that one of our versions wrote. */
bool frame_is_in_file(const char *path);

#endif

/* From the frames of a compiled program to a line of its source, through libdw. */
#ifndef H5PROF_SOURCE_LINES_H
#define H5PROF_SOURCE_LINES_H

#include "base/names.h"

/* The objects that have been opened. A zeroed one is empty. */
struct source_lines {
    struct names paths;
    struct debug_object *objects;
    size_t capacity;
};

/* PATH:LINE of the innermost frame that is the program's own, or without debug information
 * FUNCTION (OBJECT). `frames` is the text of a ledger_site. The result is in the current arena. */
const char *source_lines_find(struct source_lines *lines, const char *frames);

void source_lines_free(struct source_lines *lines);

#endif

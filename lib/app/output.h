/* Output files that appear whole or not at all, and never in place of an input or of data. */
#ifndef APP_OUTPUT_H
#define APP_OUTPUT_H

#include "app/staged_file.h"

#include <limits.h>
#include <stdio.h>

/* A zeroed one is not open. An open one must not be moved. */
struct output {
    FILE *file;
    char path[PATH_MAX];
    struct staged_file staged; /* not open for a device or pipe */
};

/* Marks a file as an input, under whatever name or link it is reached. Accepts NULL. */
void output_protect(const char *path);

bool output_is_protected(const char *path);

/* Tells before a long run whether output_open would be refused. Accepts NULL. */
int output_check(const char *option, const char *path);

/* Refuses two options that name one file, however they spell it. Accepts NULL paths. */
int output_check_distinct(const char *option, const char *path, const char *other_option,
                          const char *other_path);

/* Creates a folder and its parents. */
int output_folder(const char *path);

/* Creates the folder that a file is to be in, if that has gone. Accepts NULL. */
int output_restore_folder(const char *path);

/* Call output_close afterwards, even if this fails. */
int output_open(struct output *output, const char *path);

/* Whether some of what was written has been lost, with the cause in errno. If so, the stream is
 * closed, and output_close puts the part that is there in place. */
bool output_cut_short(struct output *output);

/* Puts the file in place, unless a failure has been recorded. Accepts one that is not open. */
int output_close(struct output *output);

#endif

/* The files of one kind in a folder. */
#ifndef REPORTER_FOLDER_H
#define REPORTER_FOLDER_H

#include "base/names.h"

/* In any letter case. `extension` starts with its dot. */
bool has_extension(const char *name, const char *extension);

/* Adds to `files`, in alphabetical order, the names that end in `extension` in any letter case and
 * are not hidden. The caller frees `files`, even after a failure. */
int folder_list(const char *folder, const char *extension, struct names *files);

#endif

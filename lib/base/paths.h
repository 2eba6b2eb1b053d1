/* The names of files. Text that is returned lives in the current arena, or is part of the path. */
#ifndef BASE_PATHS_H
#define BASE_PATHS_H

#include <stdbool.h>

const char *path_folder(const char *path);

/* Its last part. */
const char *path_name(const char *path);

/* `name` as it is found from that folder. */
const char *path_join(const char *folder, const char *name);

/* The absolute path with no links, "." or "..". It need not exist. */
const char *path_resolved(const char *path);

/* Whether the path is that folder or lies under it. Both are resolved. */
bool path_holds(const char *folder, const char *path);

/* Whether both exist, and are one file. */
bool paths_are_one_file(const char *a, const char *b);

#endif

/* The files that a copy is made from, which must not change meanwhile. */
#ifndef H5REWRITE_WATCHED_FILES_H
#define H5REWRITE_WATCHED_FILES_H

#include "base/names.h"

#include <sys/stat.h>

/* A zeroed one is empty. */
struct watched_files {
    struct names paths;
    struct stat *before;
    size_t capacity;
};

/* Call it before the file is read. `bytes` gets its size, and may be NULL. */
int watch_file(struct watched_files *watched, const char *path, uint64_t *bytes);

/* Fails if one is no longer as it was. That then takes the place of any other failure. */
int watched_files_check(const struct watched_files *watched);

void watched_files_free(struct watched_files *watched);

#endif

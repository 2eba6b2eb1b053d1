/* What a file's first bytes and its lock say of it, without HDF5. */
#ifndef HDF5_FILE_MARKS_H
#define HDF5_FILE_MARKS_H

#include "base/numbers.h"

struct file_marks {
    uint64_t superblock_at; /* UNKNOWN unless it is HDF5 */
    bool is_open_for_writing;

    /* If it is one of the things that users take for HDF5: what it is, and what to do. Or NULL. */
    const char *other_format;
    bool holds_data; /* as HDF5 does, and some of those */
};

/* Of a regular file of that size. `path` is for messages. */
int file_marks_read(int fd, const char *path, uint64_t file_bytes, struct file_marks *marks);

/* These two come before a file is replaced, and accept a path with no regular file. The first
 * refuses one that a program is writing. The second gives 1 if it holds data, 0 or -1. */
int file_check_no_writer(const char *path);
int file_holds_data(const char *path);

#endif

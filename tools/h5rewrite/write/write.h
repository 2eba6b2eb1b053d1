/* Writes a surveyed file's copy: first all its objects, so that references can be mapped, and then
 * their attributes and data. */
#ifndef H5REWRITE_WRITE_WRITE_H
#define H5REWRITE_WRITE_WRITE_H

#include "h5rewrite/pair/pair.h"

/* The file is closed afterwards. */
int write_copy(struct survey *survey, const struct staged_file *output, struct outcome *outcome);

/* The file of --master. With none, these do nothing. */
struct master {
    const char *path, *copy;
    const char *bytes;
    size_t size;
};

/* Before anything is written: refuses one whose copy might not read the inputs' copies.
 * master_close is due even then. */
int master_open(struct master *master, const struct rewrite_options *options,
                const struct file_pairs *pairs);

/* After those have been written. */
int master_copy(const struct master *master, const struct file_pairs *pairs, bool replaces,
                struct messages *messages);

void master_close(struct master *master);

/* Puts the input's own bytes in place of that, and takes back the survey's changes. */
int write_same_bytes(struct survey *survey, const struct staged_file *output,
                     struct outcome *outcome);

#endif

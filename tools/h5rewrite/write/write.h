/* Writes a surveyed file's copy: first all its objects, so that references can be mapped, and then
 * their attributes and data. */
#ifndef H5REWRITE_WRITE_WRITE_H
#define H5REWRITE_WRITE_WRITE_H

#include "h5rewrite/pair/pair.h"

/* The file is closed afterwards. */
int write_copy(struct survey *survey, const struct staged_file *output, struct outcome *outcome);

#endif

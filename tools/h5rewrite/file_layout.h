/* The copy's format version, pages and user block. */
#ifndef H5REWRITE_FILE_LAYOUT_H
#define H5REWRITE_FILE_LAYOUT_H

#include "survey.h"

/* Sets the survey's layout, from its input and its request. */
int file_layout_choose(struct survey *survey);

/* That of an open file. */
int file_layout_read(hid_t file, struct file_layout *layout);

/* Creates the copy, with nothing in it, in that empty file. Gives a negative id after a failure. */
hid_t file_layout_create(const struct survey *survey, int fd);

/* The version in which to create the copy of a group or a type, and of a dataset. Unless the latest
 * format was asked for, it is the oldest that gives the format of the original. */
int version_for_object(const struct survey *survey, hid_t object, H5F_libver_t *version);
int version_for_dataset(const struct survey *survey, const struct surveyed_dataset *surveyed,
                        hid_t id, const struct dataset *before, H5F_libver_t *version);

/* These copy the input's user block into that file, and compare the two. */
int user_block_copy(const struct survey *survey, int fd);
int user_block_compare(const struct survey *survey, int fd);

#endif

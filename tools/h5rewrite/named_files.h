/* The files that an HDF5 file names, and where HDF5 finds them. */
#ifndef H5REWRITE_NAMED_FILES_H
#define H5REWRITE_NAMED_FILES_H

#include "dataset/h5.h"

/* Where HDF5 finds a file that another one names, or NULL: at an absolute path, and otherwise
 * beside that one. It tries the working directory too, but readers have their own. */
const char *find_beside(const char *name, const char *naming_file);

/* Calls `each` with the name of every source of a virtual dataset, until that fails. A pattern
 * gives each of its series that exists. */
int each_virtual_source(hid_t creation, const char *naming_file,
                        int (*each)(const void *context, const char *name), const void *context);

/* These keep files from being overwritten: those of a dataset's external storage, and all that a
 * file leads to, through any number of others. What cannot be opened leads nowhere. */
int protect_raw_files(hid_t creation, const char *naming_file);
int protect_files_behind(const char *path);

#endif

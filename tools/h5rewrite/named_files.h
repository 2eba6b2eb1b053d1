/* Where HDF5 looks for a file that another one names. */
#ifndef H5REWRITE_NAMED_FILES_H
#define H5REWRITE_NAMED_FILES_H

#include "file_pairs.h"

enum naming { NAMED_BY_LINK, NAMED_AS_SOURCE, NAMED_AS_RAW_FILE };

/* A file that HDF5 finds. The path is absolute, and only its last part may be a symbolic link. */
struct found_file {
    const char *place;
    bool needs_working_directory; /* and readers have their own */
    const struct found_file *next;
};

/* Those that a link or a virtual dataset of `naming_file` may lead to, in the order in which HDF5
 * tries them and in the current arena; or NULL. The outputs of `pending` count as being there. */
const struct found_file *find_named_file(const char *name, enum naming naming,
                                         const char *naming_file, const struct file_pairs *pending);

/* The one that the original's readers get wherever they work, or else from here; or NULL. A path
 * that leads nowhere is also tried from the folders above, where readers may work, for one of the
 * inputs. */
const struct found_file *find_original_file(const char *name, enum naming naming,
                                            const char *naming_file,
                                            const struct file_pairs *pairs);

/* A raw file is looked for in one place only. The first is that, under this environment. The second
 * is that of a reader who works in the file's folder, or gives HDF5 the prefix ${ORIGIN}. */
const char *raw_file_here(const char *name, const char *naming_file);
const char *raw_file_beside(const char *name, const char *naming_file);

#endif

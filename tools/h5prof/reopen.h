/* Opening what the program used, after it has ended. */
#ifndef H5PROF_REOPEN_H
#define H5PROF_REOPEN_H

#include "base/messages.h"
#include "dataset/dataset.h"
#include "hdf5/h5.h"

/* These two give a negative id, with no failure recorded, for what is gone or cannot be read. */
hid_t reopen_file(const char *path);
hid_t reopen_named(const char *path, const char *name);

/* Warns of the files that those could not read because their format is too new. */
void warn_of_newer_files(struct messages *messages);

/* The dataset, read-only; or a negative id if it is gone or is not alike any more. Closing it
 * closes its file. */
hid_t reopen_dataset(const struct dataset *dataset);

/* Reads a box of it, in the type that it is stored in. */
int read_box(hid_t id, const struct dims *start, const struct shape *box, void *data);

/* The program may have deleted or replaced its file, or another may have locked it, which is no
 * failure of ours. This clears such a failure, and gives -1 if another is recorded. */
int forgive_missing_input(void);

#endif

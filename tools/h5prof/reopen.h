/* Opening what the program used, after it has ended. */
#ifndef H5PROF_REOPEN_H
#define H5PROF_REOPEN_H

#include "dataset/dataset.h"
#include "dataset/h5.h"

/* The dataset, read-only; or a negative id if it is gone or is not alike any more. Closing it
 * closes its file. */
hid_t reopen_dataset(const struct dataset *dataset);

/* Reads a box of it, in the type that it is stored in. */
int read_box(hid_t id, const struct dims *start, const struct shape *box, void *data);

/* The program may have deleted or replaced its file, or another may have locked it, which is no
 * failure of ours. This clears such a failure, and gives -1 if another is recorded. */
int forgive_missing_input(void);

#endif

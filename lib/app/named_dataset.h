/* The dataset that a user names with --file and --dataset. */
#ifndef APP_NAMED_DATASET_H
#define APP_NAMED_DATASET_H

#include "dataset/dataset.h"
#include "hdf5/h5.h"

/* Which datasets the error for a missing or wrong name lists. */
enum listed_datasets { LIST_CHUNKED_IF_ANY, LIST_ALL };

/* Describes it, with texts in the current arena. Behind an external link, its file is the one that
 * holds it. `name` may be NULL, which is an error. The caller closes `*file`, even after a failure.
 */
int named_dataset_inspect(const char *path, const char *name, enum listed_datasets listed,
                          hid_t *file, struct dataset *dataset);

#endif

/* Scratch copies of the target, for writes, made-up data and other chunk shapes. */
#ifndef CHUNK_SCRATCH_DATASET_H
#define CHUNK_SCRATCH_DATASET_H

#include "target.h"

#define SCRATCH_DATASET_NAME "data"

/* A scratch file whose dataset has the target's type, filters and data, in chunks of the given
 * shape. A large one gets only the chunks that `source` touches; `*partial`, unless NULL, tells
 * which it was. Returns the path, for the caller to give to scratch_remove, or NULL. */
const char *scratch_dataset_create(struct target *target, const struct shape *chunk,
                                   struct source *source, bool *partial);

#endif
